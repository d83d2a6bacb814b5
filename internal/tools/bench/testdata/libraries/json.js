import { records } from "./samples.js";

const objects = records(1000);
export default () => JSON.parse(JSON.stringify(objects)).length;
