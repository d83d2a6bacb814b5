// Searches and reads Confluence Cloud as the user who signed in. It is written from Atlassian's documentation,
// and has not met the real service. grotto puts the OAuth token on each request.
import { parseHTML, toMarkdown } from "grotto:html";

const { CONFLUENCE_CLOUD_ID, CONFLUENCE_SPACE } = process.env;

/** An OAuth token works only through Atlassian's gateway, and not at the site's own address.
 * @param {string} path @param {Record<string, string>} parameters */
async function confluence(path, parameters) {
  const url = `https://api.atlassian.com/ex/confluence/${CONFLUENCE_CLOUD_ID}/wiki${path}?${new URLSearchParams(parameters)}`;
  const response = await fetch(url, { headers: { accept: "application/json" } });
  if (!response.ok) throw new Error(`Confluence answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
  return response.json();
}

/** Makes text one string of a CQL query. @param {string} text */
const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** A title or an excerpt is HTML, with markers around the words that match. @param {string} [marked] */
const plainText = (marked = "") => parseHTML(marked.replace(/@@@(end)?hl@@@/g, "")).body.textContent;

/** @type {Grotto.SearchEngine} */
export const searchEngine = {
  name: "confluence",
  async search(query, options) {
    const clauses = ["type = page", `text ~ ${quote(query)}`];
    if (CONFLUENCE_SPACE) clauses.push(`space = ${quote(CONFLUENCE_SPACE)}`);
    const found = await confluence("/rest/api/search", { cql: clauses.join(" AND "), limit: `${options.maxResults}` });
    return found.results.map((/** @type {any} */ result) => ({
      title: plainText(result.title),
      url: found._links.base + result.url,
      snippet: plainText(result.excerpt),
      published_date: result.lastModified,
    }));
  },
};

/** @type {Grotto.Tools} */
export const tools = {
  read_page: {
    description: "Reads a Confluence page as Markdown",
    inputSchema: {
      type: "object",
      properties: { page: { type: "string", description: "The page's URL, as a search gives it, or its id" } },
      required: ["page"],
    },
    annotations: { readOnlyHint: true },
    async run({ page }) {
      const id = page.match(/(?:^|\/pages\/|[?&]pageId=)(\d+)(?:$|[/?&#])/)?.[1];
      if (!id) throw new Error(`${page} has no page id: give a URL with /pages/ID in it`);
      const { title, version, body, _links } = await confluence(`/api/v2/pages/${id}`, { "body-format": "view" });
      const url = _links.base + _links.webui;
      return { title, url, updated: version.createdAt, markdown: toMarkdown(parseHTML(body.view.value).body, url) };
    },
  },
};
