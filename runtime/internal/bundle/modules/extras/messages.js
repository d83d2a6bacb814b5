const defineGlobals = require("./define.js");

class MessageEvent extends Event {
  /** @param {string} type @param {MessageEventInit} [init] */
  constructor(type, init) {
    super(type, init);
    this.data = init?.data === undefined ? null : init.data;
    this.origin = init?.origin ?? "";
    this.lastEventId = init?.lastEventId ?? "";
    this.ports = init?.ports ?? [];
  }
}

/** @type {(first: MessagePort, second: MessagePort) => void} */
let entangle;

class MessagePort extends EventTarget {
  /** @type {MessagePort | undefined} */
  #other;
  /** What arrived before the port was started, or undefined once it is. @type {Event[] | undefined} */
  #waiting = [];
  /** @type {any} */
  #onmessage = null;
  /** The listener that stands for each that was given to on. @type {Map<Function, EventListener>} */
  #adapters = new Map();

  static {
    entangle = (first, second) => {
      first.#other = second;
      second.#other = first;
    };
  }

  get onmessage() {
    return this.#onmessage;
  }

  set onmessage(listener) {
    this.removeEventListener("message", this.#onmessage);
    this.#onmessage = listener;
    this.addEventListener("message", listener);
  }

  /** As in Node, a listener starts the port. @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if (type === "message" && listener) this.start();
  }

  /** @param {string} type @param {Function} listener @param {object} [options] */
  on(type, listener, options) {
    this.#adapters.set(listener, (event) => listener(Reflect.get(event, "data")));
    this.addEventListener(type, this.#adapters.get(listener), options);
    return this;
  }

  /** @param {string} type @param {Function} listener */
  once(type, listener) {
    return this.on(type, listener, { once: true });
  }

  /** @param {string} type @param {Function} listener */
  off(type, listener) {
    this.removeEventListener(type, this.#adapters.get(listener) ?? null);
    return this;
  }

  /** @param {unknown} message @param {any} [transfer] */
  postMessage(message, transfer) {
    const moved = [...(transfer?.transfer ?? (Array.isArray(transfer) ? transfer : []))];
    const ports = moved.filter((item) => item instanceof MessagePort);
    const event = Object.assign(new MessageEvent("message"), { data: structuredClone(message), ports });
    if (this.#other) this.#other.#deliver(event);
  }

  /** @param {Event} event */
  #deliver(event) {
    if (this.#waiting) this.#waiting.push(event);
    else setImmediate(() => this.dispatchEvent(event));
  }

  start() {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const event of waiting) this.#deliver(event);
  }

  close() {
    if (!this.#other) return;
    for (const port of [this.#other, this]) {
      port.#other = undefined;
      setImmediate(() => port.dispatchEvent(new Event("close")));
    }
  }

  ref() {}

  unref() {}
}

class MessageChannel {
  port1 = new MessagePort();
  port2 = new MessagePort();

  constructor() {
    entangle(this.port1, this.port2);
  }
}

defineGlobals({ MessageChannel, MessageEvent, MessagePort });
