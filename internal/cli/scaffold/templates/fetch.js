/** @type {Grotto.Plugin} */
export const SilbylPlugin = {
  name: "PLUGIN_NAME",
  type: "fetch",
  async fn(url, context) {
    // The URL that the user gave needs no permission.
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    const html = await response.text();
    return (await context.configuredPlugins.parse?.fn(html, context)) ?? html;
  },
};
