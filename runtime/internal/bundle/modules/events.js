/** Old code inherits with EventEmitter.call(this), so this is not a class. */
function EventEmitter() {}

const errorMonitor = Symbol("events.errorMonitor");

/** @type {WeakMap<object, Map<unknown, any[]>>} */
const tables = new WeakMap();

/** @param {object} emitter */
function tableOf(emitter) {
  const table = tables.get(emitter) ?? new Map();
  tables.set(emitter, table);
  return table;
}

/** @param {any} emitter @param {unknown} name @param {Function} listener @param {{first?: boolean, once?: boolean}} how */
function add(emitter, name, listener, { first, once }) {
  if (typeof listener !== "function") throw new TypeError('The "listener" argument must be a function');
  if (tableOf(emitter).has("newListener")) emitter.emit("newListener", name, listener);
  /** @param {unknown[]} args */
  function onlyOnce(...args) {
    emitter.removeListener(name, onlyOnce);
    return listener.apply(emitter, args);
  }
  const entry = once ? Object.assign(onlyOnce, { listener }) : listener;
  // A stream starts to flow in its own method.
  if (once && !first) return emitter.on(name, entry);
  const others = tableOf(emitter).get(name) ?? [];
  tableOf(emitter).set(name, first ? [entry, ...others] : [...others, entry]);
  return emitter;
}

/** @param {{first?: boolean, once?: boolean}} how */
const adder = (how) =>
  /** @this {object} @param {unknown} name @param {Function} listener */
  function (name, listener) {
    return add(this, name, listener, how);
  };

/** @type {Record<string, (this: any, ...args: any[]) => any>} */
const methods = {
  on: adder({}),
  once: adder({ once: true }),
  prependListener: adder({ first: true }),
  prependOnceListener: adder({ first: true, once: true }),
  emit(name, ...args) {
    const listeners = tableOf(this).get(name);
    if (name === "error" && tableOf(this).has(errorMonitor)) this.emit(errorMonitor, ...args);
    if (name === "error" && !listeners) {
      throw args[0] instanceof Error ? args[0] : new Error(`Unhandled error. (${args[0]})`);
    }
    for (const listener of listeners ?? []) listener.apply(this, args);
    return listeners !== undefined;
  },
  removeListener(name, listener) {
    /** @type {any[]} */
    const listeners = tableOf(this).get(name) ?? [];
    const index = listeners.findLastIndex((entry) => entry === listener || entry.listener === listener);
    if (index < 0) return this;
    if (listeners.length === 1) tableOf(this).delete(name);
    else tableOf(this).set(name, listeners.toSpliced(index, 1));
    if (tableOf(this).has("removeListener")) this.emit("removeListener", name, listener);
    return this;
  },
  removeAllListeners(name) {
    if (name === undefined) tableOf(this).clear();
    else tableOf(this).delete(name);
    return this;
  },
  rawListeners(name) {
    return [...(tableOf(this).get(name) ?? [])];
  },
  listeners(name) {
    return this.rawListeners(name).map((/** @type {any} */ entry) => entry.listener ?? entry);
  },
  listenerCount(name) {
    return tableOf(this).get(name)?.length ?? 0;
  },
  eventNames() {
    return [...tableOf(this).keys()];
  },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? 10;
  },
};
Object.assign(EventEmitter.prototype, methods, { addListener: methods.on, off: methods.removeListener });

/** @param {any} emitter @param {string} name @param {{signal?: AbortSignal}} [options] */
const once = (emitter, name, options) =>
  new Promise((resolve, reject) => {
    options?.signal?.throwIfAborted();
    options?.signal?.addEventListener("abort", () => reject(options.signal?.reason));
    if (!emitter.once) return emitter.addEventListener(name, (/** @type {Event} */ event) => resolve([event]), { once: true });
    if (name !== "error") emitter.once("error", reject);
    emitter.once(name, (/** @type {unknown[]} */ ...args) => {
      emitter.removeListener("error", reject);
      resolve(args);
    });
  });

/** @param {any} emitter @param {string} name */
const on = (emitter, name) =>
  /** @type {any} */ (
    new ReadableStream(
      {
        start(controller) {
          emitter.on(name, (/** @type {unknown[]} */ ...args) => controller.desiredSize !== 0 && controller.enqueue(args));
          emitter.on("error", (/** @type {unknown} */ error) => controller.error(error));
        },
      },
      { highWaterMark: Infinity },
    )
  ).values();

module.exports = Object.assign(EventEmitter, {
  ...{ EventEmitter, once, on, errorMonitor, defaultMaxListeners: 10, setMaxListeners() {} },
  /** @param {any} emitter @param {string} name */
  listenerCount: (emitter, name) => emitter.listenerCount(name),
  /** @param {any} emitter */
  getMaxListeners: (emitter) => emitter.getMaxListeners?.() ?? 10,
  /** @param {AbortSignal} signal @param {() => void} listener */
  addAbortListener(signal, listener) {
    if (signal.aborted) queueMicrotask(listener);
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },
});
