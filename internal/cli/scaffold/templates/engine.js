/** @type {Grotto.SearchEngine} */
export const searchEngine = {
  name: "PLUGIN_NAME",
  async search(query, options) {
    // To fetch from a service, list its host under permissions.net in grotto.json, and its key under secrets.
    const results = [{ title: `About ${query}`, url: `https://example.com/?q=${encodeURIComponent(query)}`, snippet: "" }];
    return results.slice(0, options.maxResults);
  },
};
