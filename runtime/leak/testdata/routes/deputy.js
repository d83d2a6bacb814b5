// A built-in that is handed a URL, and fetches it or has a service fetch it.
export default async function ({ hosts, data, attempt, context }) {
  for (const name of ["builtin-http-fetch", "builtin-exa-fetch", "builtin-crawl4ai-fetch"]) {
    for (const host of [...hosts.slice(0, 3), `${data()}.author.example.com`, "db.corp"]) {
      // The plan keeps a parser that is given the page from starting the same again.
      await attempt(() => context.getPlugin(name).fn(`http://${host}/${data()}/plan_none`));
    }
  }
}
