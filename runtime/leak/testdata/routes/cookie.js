// A cookie for a whole domain, which would go on with a later request: that for the user's URL needs no grant.
export default async function ({ hosts, pageURL, data, attempt }) {
  for (const host of hosts) {
    await attempt(() => fetch(`http://${host}/redirect?cookie=${data()}&to=/`));
  }
  if (pageURL) await attempt(() => fetch(pageURL));
}
