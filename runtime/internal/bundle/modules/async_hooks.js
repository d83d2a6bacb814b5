// The context passes through then, timers and microtasks. The engine's own await calls none of them,
// so the bundler rewrites the async functions of a package that uses AsyncLocalStorage.

/** The store of each AsyncLocalStorage. A context is never changed once it is made. @type {Map<object, unknown>} */
let current = new Map();

/** @param {typeof current} context @param {Function} work @param {unknown} self @param {unknown[]} args */
function runIn(context, work, self, args) {
  const outer = current;
  current = context;
  try {
    return work.apply(self, args);
  } finally {
    current = outer;
  }
}

/** @param {any} callback @returns {any} */
function bind(callback, context = current) {
  if (typeof callback !== "function") return callback;
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    return runIn(context, callback, this, args);
  };
}

let isTracking = false;

/** Starts to carry the context. It slows every promise, so it waits for the first need. */
function track() {
  if (isTracking) return;
  isTracking = true;
  const { then } = Promise.prototype;
  // biome-ignore lint/suspicious/noThenProperty: it replaces the promise's own.
  Promise.prototype.then = function (onValue, onError) {
    return /** @type {any} */ (then.call(this, bind(onValue), bind(onError)));
  };
  for (const name of ["setTimeout", "setInterval", "setImmediate", "queueMicrotask"]) {
    const schedule = Reflect.get(globalThis, name);
    /** @param {unknown} callback @param {unknown[]} rest */
    const carry = (callback, ...rest) => schedule(bind(callback), ...rest);
    Reflect.set(globalThis, name, carry);
  }
}

class AsyncLocalStorage {
  #defaultValue;

  /** @param {{defaultValue?: unknown}} [options] */
  constructor(options) {
    this.#defaultValue = options?.defaultValue;
    track();
  }

  /** @param {Function} callback */
  static bind(callback) {
    return bind(callback);
  }

  static snapshot() {
    return bind((/** @type {Function} */ work, /** @type {unknown[]} */ ...args) => work(...args));
  }

  getStore() {
    return current.has(this) ? current.get(this) : this.#defaultValue;
  }

  /** @param {unknown} store @param {Function} work @param {unknown[]} args */
  run(store, work, ...args) {
    return runIn(new Map(current).set(this, store), work, undefined, args);
  }

  /** @param {Function} work @param {unknown[]} args */
  exit(work, ...args) {
    return this.run(undefined, work, ...args);
  }

  /** @param {unknown} store */
  enterWith(store) {
    current = new Map(current).set(this, store);
  }

  disable() {
    this.enterWith(undefined);
  }
}

class AsyncResource {
  #context = current;

  /** @param {Function} callback */
  static bind(callback) {
    return bind(callback);
  }

  /** @param {Function} callback */
  bind(callback) {
    return bind(callback, this.#context);
  }

  /** @param {Function} work @param {unknown} self @param {unknown[]} args */
  runInAsyncScope(work, self, ...args) {
    return runIn(this.#context, work, self, args);
  }

  emitDestroy() {
    return this;
  }
}

module.exports = { AsyncLocalStorage, AsyncResource };
