import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { Pool, request } from "undici";
import { outcomes } from "./shared/attempts.js";

const reply = (sent) =>
  new Promise((resolve, reject) => {
    sent.on("error", reject).on("response", async (response) => {
      const body = await text(response);
      resolve([response.statusCode, response.statusMessage, response.headers.location, body, response.complete]);
    });
  });

export default (site) =>
  outcomes([
    () => reply(http.get(`${site}/echo?a=1`, { headers: { "X-Test": ["a"] } })),
    () => reply(http.get(new URL("/moved", site))),
    () => {
      const { hostname, port, host } = new URL(site);
      const sent = http.request({ hostname, port, path: "/echo", method: "put", agent: new http.Agent({ keepAlive: true }) });
      sent.setHeader("Host", host).setHeader("Transfer-Encoding", "chunked").write("é");
      return reply(sent.end(Buffer.from("b")));
    },
    () => reply(http.request(`${site}/echo`, { headers: { "content-length": 1 } }).end("a")),
    () => reply(http.get(`${site}/hang`, { signal: AbortSignal.timeout(5) })),
    () => {
      const sent = http.get(`${site}/hang`, { timeout: 5 });
      return reply(sent.on("timeout", () => sent.destroy()));
    },
    () => https.get(site),
    () => http.get(site, { headers: { a: "\n" } }),
    () => http.STATUS_CODES[418],
    async () => (await request(`${site}/echo`, { method: "POST", body: "a", query: { b: 1 } })).body.json(),
    async () => (await new Pool(site).request({ method: "GET", path: "/echo", headers: ["x-test", "a"] })).body.text(),
  ]);
