import { parseHTML, toMarkdown } from "grotto:html";

/** @type {Grotto.Plugin} */
export const SilbylPlugin = {
  name: "PLUGIN_NAME",
  type: "parse",
  fn(html) {
    const document = parseHTML(html);
    for (const node of document.querySelectorAll("nav, footer")) node.remove();
    return toMarkdown(document.querySelector("main") ?? document.body);
  },
};
