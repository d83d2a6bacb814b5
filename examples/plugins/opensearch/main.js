// Puts an index of Amazon OpenSearch Service into the same ranked list as the web. It is written from AWS's
// documentation, and has not met the real service. grotto signs each request, and only a search of that one index.
const { OPENSEARCH_URL, OPENSEARCH_INDEX } = process.env;
const { OPENSEARCH_TITLE_FIELD: title = "", OPENSEARCH_TEXT_FIELD: text = "", OPENSEARCH_URL_FIELD: url = "" } = process.env;

const snippetChars = 240;

/** A field's name may be a path into the document, such as "page.title". @param {any} source @param {string} field */
const fieldOf = (source, field) => source[field] ?? field.split(".").reduce((inner, name) => inner?.[name], source);

/** @type {Grotto.SearchEngine} */
export const searchEngine = {
  name: "opensearch",
  async search(query, options) {
    const response = await fetch(`${OPENSEARCH_URL}/${OPENSEARCH_INDEX}/_search`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        size: options.maxResults,
        // Unlike query_string, this gives no meaning to any character of the query.
        query: { multi_match: { query, fields: [`${title}^3`, text] } },
        _source: [title, url],
        highlight: {
          pre_tags: [""],
          post_tags: [""],
          fields: { [text]: { fragment_size: snippetChars, number_of_fragments: 1, no_match_size: snippetChars } },
        },
      }),
    });
    if (!response.ok) throw new Error(`OpenSearch answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
    const { hits, timed_out, _shards } = await response.json();
    if (timed_out || _shards?.failed > 0) console.warn("some shards did not answer, so results may be missing");
    return hits.hits.map((/** @type {any} */ hit) => ({
      title: fieldOf(hit._source, title) ?? hit._id,
      url: fieldOf(hit._source, url),
      snippet: hit.highlight?.[text]?.[0],
    }));
  },
};
