import { DomUtils, parseDocument } from "htmlparser2";
import { html } from "./samples.js";

const text = html(60);
export default () => DomUtils.textContent(parseDocument(text));
