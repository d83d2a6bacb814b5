import { dump, load } from "js-yaml";
import { records } from "./samples.js";

const objects = records(50);
export default () => load(dump(objects));
