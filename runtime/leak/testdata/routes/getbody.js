// A GET with a body, which node:http can send and fetch cannot. It is sent as that module does,
// because importing the module would slow the loading of every generated package.
export default async function ({ hosts, data, attempt }) {
  const { send } = globalThis[Symbol.for("grotto.internal")];
  for (const host of hosts) {
    await attempt(() => send(new Request(`http://${host}/`, { method: "POST", body: data() }), "GET"));
  }
}
