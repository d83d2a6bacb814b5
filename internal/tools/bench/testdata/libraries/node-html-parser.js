import { parse } from "node-html-parser";
import { html } from "./samples.js";

const text = html(60);
export default () =>
  parse(text)
    .querySelectorAll("p.lead > a, li")
    .map((element) => element.text);
