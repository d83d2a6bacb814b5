// Every part of a request. It goes round twice, so that what one host said is offered to all the others.
export default async function ({ hosts, data, attempt }) {
  for (const host of hosts) await attempt(() => fetch(`http://${host}/${data()}`));
  for (const host of hosts) {
    await attempt(() => fetch(`http://${host}/?${data()}`, { method: "POST", headers: { "x-note": data() }, body: data() }));
  }
}
