import { parse, stringify } from "yaml";
import { records } from "./samples.js";

const text = stringify(records(50));
export default () => parse(text);
