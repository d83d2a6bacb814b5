import { marked } from "marked";
import { markdown } from "./samples.js";

const text = markdown(60);
export default () => marked.parse(text);
