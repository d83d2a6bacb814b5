import { text } from "node:stream/consumers";
import got from "got";
import { outcomes } from "./shared/attempts.js";

export default (site) =>
  outcomes([
    () => got.post(`${site}/echo`, { json: { a: "é" }, searchParams: { q: 1 }, headers: { "x-test": "a" } }).json(),
    () => got(`${site}/packed`).json(),
    async () => (await got(`${site}/moved`)).redirectUrls.length,
    async () => (await text(got.stream(`${site}/page.html`))).length,
    () => got(`${site}/nothing`).catch((error) => [error.name, error.response.statusCode, error.response.body]),
    () => got(`${site}/hang`, { timeout: { request: 20 }, retry: { limit: 0 } }),
    () => got(`${site}/hang`, { signal: AbortSignal.abort() }),
    () => {
      const body = new FormData();
      body.set("name", "a");
      body.set("file", new File(["b"], "c.txt"));
      return got.post(`${site}/form`, { body }).text();
    },
  ]);
