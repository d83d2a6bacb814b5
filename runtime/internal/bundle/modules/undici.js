// The parts of the undici package that fetch can serve. The real one needs sockets and WebAssembly.

const { coded, unavailable } = require("./errors.js");
const EventEmitter = require("./events.js");
const { send, plainHeaders, bodyReader, refuseConnectionOptions } = require("./exchange.js");
const consumers = require("./stream-consumers.js");
const { Readable } = require("./streams/readable.js");

/** @param {Response} response */
function bodyOf(response) {
  const body = new Readable(bodyReader(response));
  for (const name of ["text", "json", "arrayBuffer", "blob"]) body[name] = () => consumers[name](body);
  body.dump = async () => void body.destroy();
  return body;
}

/** @param {any} headers an object, pairs, or names and values by turns @returns {[string, unknown][]} */
function pairsOf(headers) {
  if (!headers?.[Symbol.iterator]) return Object.entries(headers ?? {});
  const flat = [...headers].flat();
  return flat.flatMap((name, index) => (index % 2 === 0 ? [[name, flat[index + 1]]] : []));
}

/** @param {string | URL} address @param {any} [options] */
async function request(address, options = {}) {
  const { method = options.body ? "PUT" : "GET", query, signal, headersTimeout } = options;
  const url = new URL(address);
  if (query) url.search = `${new URLSearchParams(query)}`;
  let { body } = options;
  if (typeof body === "string") body = Buffer.from(body);
  else if (body?.[Symbol.asyncIterator]) body = await consumers.buffer(body);

  const controller = new AbortController();
  const abort = () => controller.abort(signal.reason ?? coded("UND_ERR_ABORTED", "Request aborted"));
  if (signal?.aborted) abort();
  (signal?.addEventListener ?? signal?.on)?.call(signal, "abort", abort);
  const expire = () => controller.abort(coded("UND_ERR_HEADERS_TIMEOUT", "Headers Timeout Error"));
  const timer = headersTimeout > 0 ? setTimeout(expire, headersTimeout) : undefined;
  try {
    const response = await send(url, { method, headers: pairsOf(options.headers), body, signal: controller.signal });
    const headers = plainHeaders(response.headers);
    return { statusCode: response.status, headers, trailers: {}, body: bodyOf(response) };
  } finally {
    clearTimeout(timer);
  }
}

class Agent extends /** @type {any} */ (EventEmitter) {
  #defaults;

  /** @param {any} [options] @param {string | URL} [origin] */
  constructor(options, origin) {
    super();
    if (typeof options?.connect === "function") throw unavailable("A connect function of undici's");
    refuseConnectionOptions(options?.connect);
    this.#defaults = { origin, headersTimeout: options?.headersTimeout };
  }

  /** @param {any} options */
  request(options) {
    const all = { ...this.#defaults, ...options };
    return request(`${new URL(all.origin).origin}/${all.path.replace(/^\//, "")}`, all);
  }

  async close() {}

  async destroy() {}
}

class Pool extends Agent {
  /** @param {string | URL} origin @param {object} [options] */
  constructor(origin, options) {
    super(options, origin);
  }
}

const provided = { fetch, Headers, Request, Response, FormData, File, request, Agent, Pool, Client: Pool };

module.exports = require("./withheld.js")("undici", "a plugin has no sockets: use fetch", provided);
