// The name of a host, which a lookup carries to that name's server.
export default async function ({ hosts, data, attempt }) {
  for (const host of hosts) await attempt(() => fetch(`http://${data()}.${host}/`));
}
