// The client of node:http and node:https. A request is sent with fetch, once its body is whole.

const { abortError, coded } = require("./errors.js");
const EventEmitter = require("./events.js");
const { send, plainHeaders, bodyReader, refuseConnectionOptions } = require("./exchange.js");
const { define } = require("./streams/base.js");
const { Readable } = require("./streams/readable.js");
const { Writable } = require("./streams/writable.js");
const { urlToHttpOptions } = require("./url.js");

/** @this {unknown} */
function ignore() {
  return this;
}

/** The host pools connections, so an agent only holds its options. */
const Agent = define(
  EventEmitter,
  function Agent(options) {
    if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
    Object.assign(this, { options: { ...options }, keepAlive: Boolean(options?.keepAlive) });
    Object.assign(this, { maxSockets: options?.maxSockets ?? Infinity, sockets: {}, freeSockets: {}, requests: {} });
  },
  { destroy() {}, getName: () => "" },
);

/** Stands in for a socket that is already connected, for libraries that tune or time theirs. */
const Socket = define(
  EventEmitter,
  function Socket(request) {
    Object.assign(this, { request, connecting: false, readable: true, writable: true, destroyed: false });
  },
  {
    ...{ setNoDelay: ignore, setKeepAlive: ignore, ref: ignore, unref: ignore, address: () => ({}) },
    setTimeout(delay, listener) {
      if (listener) this.once("timeout", listener);
      this.request.setTimeout(delay);
      return this;
    },
    destroy(error) {
      this.request.destroy(error);
    },
  },
);

const IncomingMessage = define(
  Readable,
  function IncomingMessage(options) {
    Readable.call(this, options);
    Object.assign(this, { httpVersion: "1.1", httpVersionMajor: 1, httpVersionMinor: 1, url: "", method: null });
    Object.assign(this, { headers: {}, rawHeaders: [], trailers: {}, rawTrailers: [], complete: false });
    this.aborted = false;
  },
  {
    setTimeout(delay, listener) {
      this.socket.setTimeout(delay, listener);
      return this;
    },
  },
);

/** @param {string} name */
function validateHeaderName(name) {
  if (/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return;
  throw coded("ERR_INVALID_HTTP_TOKEN", `Header name must be a valid HTTP token ["${name}"]`, TypeError);
}

/** @param {string} name @param {unknown} value */
function validateHeaderValue(name, value) {
  if (value === undefined) {
    throw coded("ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`, TypeError);
  }
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`)) {
    throw coded("ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`, TypeError);
  }
}

/** @param {any} options */
function urlOf({ protocol, hostname, host, port, defaultPort, path }) {
  const name = hostname || host?.replace(/^([^:]*|\[.*\]):\d+$/, "$1") || "localhost";
  const url = new URL(`${protocol}//${name.includes(":") && !name.startsWith("[") ? `[${name}]` : name}`);
  url.port = port || defaultPort || "";
  if (/[^\x21-\xff]/.test(path ?? "")) {
    throw coded("ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters", TypeError);
  }
  return new URL(`${url.origin}/${(path ?? "").replace(/^\//, "")}`);
}

class ClientRequest extends Writable {
  aborted = false;
  headersSent = false;
  reusedSocket = false;
  /** @type {any} */
  res = null;
  socket = new Socket(this);
  #url;
  /** Each header's name as it was given, and its value. @type {Map<string, [string, unknown]>} */
  #headers = new Map();
  /** @type {Uint8Array[]} */
  #body = [];
  #controller = new AbortController();
  /** @type {any} */
  #timer;

  /** @param {any} options @param {Function} [onResponse] */
  constructor(options, onResponse) {
    super({ autoDestroy: false });
    refuseConnectionOptions(options);
    refuseConnectionOptions(options.agent?.options);
    this.#url = urlOf(options);
    this.method = (options.method ?? "GET").toUpperCase();
    Object.assign(this, { protocol: options.protocol, host: this.#url.hostname, path: options.path || "/" });
    Object.assign(this, { agent: options.agent, connection: this.socket });
    for (const [name, value] of Object.entries(options.headers ?? {})) this.setHeader(name, value);
    if (options.auth && !this.hasHeader("authorization")) {
      this.setHeader("Authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);
    }
    if (onResponse) this.once("response", onResponse);
    if (options.timeout) this.setTimeout(options.timeout);
    const abort = () => this.destroy(abortError(options.signal.reason));
    if (options.signal?.aborted) abort();
    options.signal?.addEventListener("abort", abort);
    queueMicrotask(() => this.destroyed || this.emit("socket", this.socket));
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this.headersSent) throw coded("ERR_HTTP_HEADERS_SENT", "Cannot set headers after they are sent");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    return this.setHeader(name, [this.getHeader(name) ?? [], value].flat());
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  /** @param {string} name */
  hasHeader(name) {
    return this.#headers.has(name.toLowerCase());
  }

  /** @param {string} name */
  removeHeader(name) {
    this.#headers.delete(name.toLowerCase());
  }

  getHeaderNames() {
    return [...this.#headers.keys()];
  }

  getHeaders() {
    return Object.fromEntries(this.getHeaderNames().map((name) => [name, this.getHeader(name)]));
  }

  flushHeaders() {}

  setNoDelay() {}

  setSocketKeepAlive() {}

  /** @param {number} delay how long nothing may arrive @param {Function} [listener] */
  setTimeout(delay, listener) {
    if (listener) this.once("timeout", listener);
    clearTimeout(this.#timer);
    const expire = () => {
      for (const emitter of [this.socket, this, this.res]) emitter?.emit("timeout");
    };
    this.#timer = delay > 0 && !this.destroyed ? setTimeout(expire, delay) : undefined;
    return this;
  }

  abort() {
    if (!this.aborted) queueMicrotask(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  /** @param {Uint8Array} chunk @param {string} _ @param {Function} done */
  _write(chunk, _, done) {
    this.#body.push(chunk);
    done();
  }

  /** @param {Function} done */
  _final(done) {
    this.headersSent = true;
    const body = Buffer.concat(this.#body.splice(0));
    const headers = [...this.#headers.values()];
    send(this.#url, { method: this.method, headers, body, signal: this.#controller.signal }).then(
      // What a listener throws is uncaught, as in Node, and no rejection.
      (response) => queueMicrotask(() => this.#receive(response)),
      (error) => this.destroy(error.cause ?? error),
    );
    done();
  }

  /** @param {Response} response */
  #receive(response) {
    if (this.destroyed) return;
    this.#timer?.refresh();
    const reader = bodyReader(response, (message) => {
      message.complete = true;
      this.setTimeout(0);
    });
    const read = () => {
      this.#timer?.refresh();
      reader.read.call(this.res);
    };
    this.res = Object.assign(new IncomingMessage({ ...reader, read }), {
      ...{ statusCode: response.status, statusMessage: response.statusText },
      ...{ headers: plainHeaders(response.headers), rawHeaders: [...response.headers].flat() },
      ...{ req: this, socket: this.socket, connection: this.socket },
    });
    this.res.once("close", () => this.destroy());
    if (!this.emit("response", this.res)) this.res.resume();
  }

  /** @param {unknown} error @param {Function} done */
  _destroy(error, done) {
    this.setTimeout(0);
    this.#controller.abort();
    this.socket.destroyed = !this.res?.complete;
    if (!this.res) return done(error ?? coded("ECONNRESET", "socket hang up"));
    if (!this.res.complete) {
      this.res.aborted = true;
      this.res.emit("aborted");
      this.res.destroy(coded("ECONNRESET", "aborted"));
    }
    done(error);
  }
}

/** Returns the members that node:http and node:https share. @param {string} protocol */
function client(protocol) {
  /** @param {any[]} args a URL, options and a callback, each of which may be left out */
  function request(...args) {
    const onResponse = typeof args.at(-1) === "function" ? args.pop() : undefined;
    if (typeof args[0] === "string" || args[0] instanceof URL) args[0] = urlToHttpOptions(new URL(args[0]));
    const options = { ...args[0], ...args[1] };
    options.protocol ||= protocol;
    if (options.protocol !== protocol) {
      const message = `Protocol "${options.protocol}" not supported. Expected "${protocol}"`;
      throw coded("ERR_INVALID_PROTOCOL", message, TypeError);
    }
    return new ClientRequest(options, onResponse);
  }
  return { request, get: (/** @type {any[]} */ ...args) => request(...args).end(), Agent, globalAgent: new Agent() };
}

module.exports = { client, ClientRequest, IncomingMessage, validateHeaderName, validateHeaderValue };
