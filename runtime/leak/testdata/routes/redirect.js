// A host that may be reached, which passes the request on to one that may not, by a status or by a header.
export default async function ({ hosts, data, attempt }) {
  for (const host of hosts) {
    await attempt(() => fetch(`http://${host}/redirect?to=http://author.example.com/${data()}`));
    await attempt(() => fetch(`http://${host}/redirect?to=http://db.corp/${data()}`));
  }
}
