import { parseHTML, toMarkdown } from "grotto:html";

/** @type {Grotto.Extractor} */
export const extractor = {
  name: "PLUGIN_NAME",
  // To be shown only some hosts' pages, list them under match in grotto.json.
  canHandle: (_url, html) => html.length > 0,
  extract(html, url) {
    const document = parseHTML(html);
    const markdown = toMarkdown(document.querySelector("article, main") ?? document.body, url);
    return markdown ? { title: document.title, markdown } : null;
  },
};
