/** @type {Grotto.Plugin} */
export const SilbylPlugin = {
  name: "PLUGIN_NAME",
  type: "search",
  async fn(query) {
    // To fetch from a service, list its host under permissions.net in grotto.json.
    return `Results for ${query}\nhttps://example.com/?q=${encodeURIComponent(query)}`;
  },
};
