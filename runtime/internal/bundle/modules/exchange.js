// What the clients of node:http and undici share: each is fetch underneath.

const { unavailable } = require("./errors.js");

/** The headers that describe a connection, which is the host's to manage. */
const connectionHeaders = ["connection", "keep-alive", "transfer-encoding", "te", "expect", "content-length"];

/**
 * Throws for an option that would choose the connection or change whom it trusts.
 * To ignore one would send the request in a way that its author did not mean.
 * @param {any} options
 */
function refuseConnectionOptions(options) {
  for (const name of ["socketPath", "ca", "cert", "key", "pfx"]) {
    if (options?.[name]) throw unavailable(`The connection option "${name}"`);
  }
}

/**
 * Sends a request, and follows no redirect.
 * @param {URL} url
 * @param {{method: string, headers: [string, unknown][], body?: any, signal: AbortSignal}} request
 */
async function send(url, { method, headers, body, signal }) {
  const sent = new Headers();
  for (const [name, values] of headers) {
    const lower = name.toLowerCase();
    const isImplied = lower === "host" && [url.host, url.hostname].includes(`${values}`.replace(/:(80|443)$/, ""));
    if (connectionHeaders.includes(lower) || isImplied || values === undefined) continue;
    sent.append(name, [values].flat().join(lower === "cookie" ? "; " : ", "));
  }
  const init = { method, headers: sent, body: body?.length === 0 ? undefined : body, signal };
  if (!init.body || !["GET", "HEAD"].includes(method)) return fetch(url, { ...init, redirect: "manual" });
  // Search servers take a GET with a body, which Request refuses to be made with.
  const request = new Request(url, { ...init, method: "POST", redirect: "manual" });
  return Reflect.get(globalThis, Symbol.for("grotto.internal")).send(request, method);
}

/** Returns a response's headers as Node gives them. @param {Headers} headers */
function plainHeaders(headers) {
  /** @type {Record<string, string | string[]>} */
  const plain = Object.fromEntries(headers);
  if (headers.has("set-cookie")) plain["set-cookie"] = headers.getSetCookie();
  return plain;
}

/**
 * Returns the options of a Readable that gives the body of a response.
 * @param {Response} response @param {(stream: any) => void} [atEnd]
 */
function bodyReader(response, atEnd) {
  const reader = response.body?.getReader();
  return {
    /** @this {any} */
    async read() {
      let chunk;
      try {
        chunk = (await reader?.read())?.value;
      } catch (error) {
        return void this.destroy(error);
      }
      if (!chunk) atEnd?.(this);
      queueMicrotask(() => this.push(chunk ? Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length) : null));
    },
    /** @this {any} @param {unknown} error @param {Function} done */
    destroy(error, done) {
      reader?.cancel().catch(() => {});
      // As in Node, an abandoned response that nobody listens to is no fault.
      done(this.listenerCount("error") > 0 ? error : null);
    },
  };
}

module.exports = { send, plainHeaders, bodyReader, refuseConnectionOptions };
