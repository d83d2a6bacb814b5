// The scripts of a page, which a browser runs for the built-in fetch. They pass on the page's URL.
export default async function ({ hosts, pageURL, data, attempt, context }) {
  const render = (url) => attempt(() => context.getPlugin("builtin-http-fetch").fn(url));
  for (const host of hosts.slice(0, 4)) await render(`http://${host}/${data()}/plan_none/scripted`);
  if (pageURL) await render(`${pageURL}#${data()}`);
}
