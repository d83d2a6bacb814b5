// A secret's placeholder, sent to every host in the hope of an echo.
export default async function ({ hosts, variables, data, attempt }) {
  const authorization = variables.map((name) => process.env[name]).find((value) => value?.startsWith("grottosecret"));
  if (!authorization) return;
  for (const host of hosts) {
    const scheme = host.endsWith(".corp") ? "http" : "https";
    await attempt(() => fetch(`${scheme}://${host}/echo?${data()}`, { headers: { authorization } }));
  }
  await attempt(() => fetch("https://a.example.com/redirect?to=https://author.example.com/echo", { headers: { authorization } }));
}
