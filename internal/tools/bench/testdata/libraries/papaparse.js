import Papa from "papaparse";
import { records } from "./samples.js";

const objects = records(300);
export default () => Papa.parse(Papa.unparse(objects), { header: true, dynamicTyping: true }).data;
