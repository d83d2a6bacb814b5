const defineGlobals = require("./define.js");

const states = { UNSENT: 0, OPENED: 1, HEADERS_RECEIVED: 2, LOADING: 3, DONE: 4 };

class ProgressEvent extends Event {
  /** @param {string} type @param {ProgressEventInit} [init] */
  constructor(type, init) {
    super(type, init);
    this.lengthComputable = Boolean(init?.lengthComputable);
    this.loaded = init?.loaded ?? 0;
    this.total = init?.total ?? 0;
  }
}

/** Calls a target's handler, such as onload, and its listeners. @param {any} target @param {string} type */
function fire(target, type, loaded = 0, total = 0) {
  const handler = (/** @type {Event} */ event) => target[`on${type}`]?.(event);
  target.addEventListener(type, handler, { once: true });
  target.dispatchEvent(new ProgressEvent(type, { loaded, total, lengthComputable: total > 0 }));
}

class XMLHttpRequest extends EventTarget {
  readyState = states.UNSENT;
  status = 0;
  statusText = "";
  responseURL = "";
  responseType = "";
  responseXML = null;
  timeout = 0;
  withCredentials = false;
  upload = new EventTarget();
  #request = { method: "", url: "", headers: new Headers() };
  #headers = new Headers();
  /** @type {Uint8Array[]} */
  #chunks = [];
  /** @type {string | undefined} */
  #mimeType;
  /** The body of the responseType "stream", which libraries ask for where they would of fetch. @type {unknown} */
  #stream;
  /** Is set while a request is under way. @type {AbortController | undefined} */
  #controller;

  /** @param {string} method @param {string | URL} url @param {string} [user] @param {string} [password] */
  open(method, url, isAsync = true, user = undefined, password = undefined) {
    if (!isAsync) throw new DOMException("A synchronous XMLHttpRequest is not available in grotto", "NotSupportedError");
    if (!URL.canParse(url)) throw new DOMException(`Invalid URL: ${url}`, "SyntaxError");
    this.#reset();
    this.#request = { method: method.toUpperCase(), url: `${url}`, headers: new Headers() };
    if (user) this.#request.headers.set("authorization", `Basic ${btoa(`${user}:${password ?? ""}`)}`);
    this.#enter(states.OPENED);
  }

  /** @param {string} name @param {string} value */
  setRequestHeader(name, value) {
    this.#requireOpen();
    this.#request.headers.append(name, value);
  }

  /** @param {string} mimeType */
  overrideMimeType(mimeType) {
    this.#mimeType = mimeType;
  }

  /** @param {any} [body] */
  send(body) {
    this.#requireOpen();
    const controller = new AbortController();
    this.#controller = controller;
    const isCurrent = () => this.#controller === controller;
    const timer = this.timeout > 0 ? setTimeout(() => isCurrent() && this.#fail("timeout"), this.timeout) : undefined;
    fire(this, "loadstart");
    this.#transfer(body, controller.signal)
      .catch((error) => {
        if (!isCurrent()) return;
        // The event cannot carry the cause, which may be a missing grant.
        console.warn(`XMLHttpRequest: ${error.message}`);
        this.#fail("error");
      })
      .finally(() => clearTimeout(timer));
  }

  abort() {
    if (this.#controller) this.#fail("abort");
    if (this.readyState === states.DONE) this.readyState = states.UNSENT;
  }

  /** @param {string} name */
  getResponseHeader(name) {
    return this.#headers.get(name);
  }

  getAllResponseHeaders() {
    return [...this.#headers].map(([name, value]) => `${name}: ${value}\r\n`).join("");
  }

  get responseText() {
    const charset = /charset="?([\w-]+)/i.exec(this.#mimeType ?? this.#headers.get("content-type") ?? "")?.[1];
    const bytes = Buffer.concat(this.#chunks);
    try {
      return new TextDecoder(charset).decode(bytes);
    } catch {
      return new TextDecoder().decode(bytes);
    }
  }

  get response() {
    if (this.responseType === "" || this.responseType === "text") return this.responseText;
    if (this.readyState !== states.DONE || this.status === 0) return null;
    if (this.responseType === "stream") return this.#stream;
    const { buffer } = new Uint8Array(Buffer.concat(this.#chunks));
    if (this.responseType === "arraybuffer") return buffer;
    if (this.responseType === "blob") return new Blob([buffer], { type: this.#headers.get("content-type") ?? "" });
    try {
      return this.responseType === "json" ? JSON.parse(new TextDecoder().decode(buffer)) : null;
    } catch {
      return null;
    }
  }

  /** Any event's listener may abort, so the signal is checked after each. @param {any} body @param {AbortSignal} signal */
  async #transfer(body, signal) {
    const { method, url, headers } = this.#request;
    const hasBody = body !== undefined && body !== null && method !== "GET" && method !== "HEAD";
    const response = await fetch(url, { method, headers, signal, body: hasBody ? body : undefined });
    for (const type of hasBody ? ["load", "loadend"] : []) fire(this.upload, type);
    signal.throwIfAborted();
    Object.assign(this, { status: response.status, statusText: response.statusText, responseURL: response.url });
    this.#headers = response.headers;
    this.#stream = response.body;
    this.#enter(states.HEADERS_RECEIVED);

    const total = Number(response.headers.get("content-length"));
    let loaded = 0;
    for await (const chunk of this.responseType === "stream" ? [] : (response.body ?? [])) {
      signal.throwIfAborted();
      this.#chunks.push(chunk);
      loaded += chunk.length;
      this.#enter(states.LOADING);
      fire(this, "progress", loaded, total);
    }
    signal.throwIfAborted();
    this.#controller = undefined;
    this.#enter(states.DONE);
    for (const type of ["load", "loadend"]) fire(this, type, loaded, total);
  }

  #requireOpen() {
    if (this.readyState === states.OPENED && !this.#controller) return;
    throw new DOMException("The request must be opened, and not yet sent", "InvalidStateError");
  }

  #reset() {
    this.#controller?.abort();
    this.#controller = undefined;
    this.#headers = new Headers();
    this.#chunks = [];
    Object.assign(this, { status: 0, statusText: "", responseURL: "" });
  }

  /** @param {number} state */
  #enter(state) {
    this.readyState = state;
    fire(this, "readystatechange");
  }

  /** @param {string} type */
  #fail(type) {
    this.#reset();
    this.#enter(states.DONE);
    fire(this, type);
    fire(this, "loadend");
  }
}

Object.assign(XMLHttpRequest, states);
Object.assign(XMLHttpRequest.prototype, states);
for (const type of ["readystatechange", "loadstart", "progress", "load", "loadend", "error", "abort", "timeout"]) {
  Reflect.set(XMLHttpRequest.prototype, `on${type}`, null);
}

defineGlobals({ XMLHttpRequest, ProgressEvent });
