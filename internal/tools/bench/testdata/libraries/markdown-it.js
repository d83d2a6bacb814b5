import MarkdownIt from "markdown-it";
import { markdown } from "./samples.js";

const text = markdown(60);
const renderer = new MarkdownIt();
export default () => renderer.render(text);
