import { toBytes } from "../bytes.js";
import { consume } from "./body.js";
import { Download } from "./download.js";
import { Request } from "./request.js";
import { bodiless, Response, received } from "./response.js";

/** @param {unknown} input @param {Record<string, any>} [init] */
export async function fetch(input, init) {
  return send(new Request(input, init));
}

/** @param {any} request @param {string} method may differ from the request's, so that a GET can have a body */
export async function send(request, method = request.method) {
  const { url, redirect, signal } = request;
  if (url.startsWith("data:")) return fromDataURL(url);
  const download = new Download(signal);
  const head = await download.send({ method, url, redirect, headers: [...request.headers] }, await consume(request));
  const hasBody = method !== "HEAD" && !bodiless.includes(head.status);
  if (!hasBody) download.close();
  return new Response(hasBody ? download : null, { [received]: head });
}

/** @param {string} url */
function fromDataURL(url) {
  const parts = /^data:([^,]*?)(;base64)?,([^#]*)/i.exec(url);
  if (!parts) throw new TypeError("fetch failed: the data URL has no comma");
  const text = unescape(parts[3].replaceAll("%u", "%25u"));
  const headers = [["content-type", parts[1] || "text/plain;charset=US-ASCII"]];
  const head = { status: 200, statusText: "OK", url, headers };
  return new Response(toBytes(text, parts[2] ? "base64" : "latin1"), { [received]: head });
}
