// What all of Node's streams share. Old code inherits with Readable.call(this), so none of them is a class.

const EventEmitter = require("../events.js");
const { abortError } = require("../errors.js");

/**
 * Makes a function the constructor of a kind of stream.
 * @param {any} parent
 * @param {(this: any, options: any) => unknown} create
 * @param {Record<string | symbol, (this: any, ...args: any[]) => any>} methods
 * @param {Record<string, (stream: any) => unknown>} [getters] which a stream may overwrite with its own values
 * @returns {any}
 */
function define(parent, create, methods, getters = {}) {
  Object.setPrototypeOf(create, parent);
  Object.assign(Object.setPrototypeOf(create.prototype, parent.prototype), methods);
  for (const [name, read] of Object.entries(getters)) {
    Object.defineProperty(create.prototype, name, {
      configurable: true,
      get() {
        return read(this);
      },
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, configurable: true });
      },
    });
  }
  return create;
}

const Stream = define(EventEmitter, function Stream() {}, {
  pipe(target, options) {
    this.on("data", (/** @type {unknown} */ chunk) => target.write(chunk) === false && this.pause?.());
    target.on("drain", () => this.resume?.());
    if (options?.end !== false) this.on("end", () => target.end());
    target.emit("pipe", this);
    return target;
  },
});

/** Returns the states of a stream's one or two sides. @param {any} stream */
const statesOf = (stream) => [stream._readableState, stream._writableState].filter(Boolean);

/**
 * Returns what the states of both sides start with.
 * @param {any} options @param {"readable" | "writable"} side
 */
function newState(options, side) {
  const objectMode = Boolean(options?.objectMode || options?.[`${side}ObjectMode`]);
  return {
    objectMode,
    highWaterMark: options?.highWaterMark ?? options?.[`${side}HighWaterMark`] ?? (objectMode ? 16 : 16384),
    autoDestroy: options?.autoDestroy !== false,
    emitClose: options?.emitClose !== false,
    buffer: [],
    length: 0,
    ended: false,
    destroyed: false,
    closed: false,
    errored: null,
    constructed: true,
  };
}

/**
 * Applies the options that concern a whole stream. resume is called once its _construct has finished.
 * @param {any} stream @param {any} options @param {() => void} resume
 */
function setUp(stream, options, resume) {
  for (const name of ["construct", "read", "write", "writev", "final", "transform", "flush", "destroy"]) {
    if (typeof options?.[name] === "function") stream[`_${name}`] = options[name];
  }
  if (options?.signal) addAbortSignal(options.signal, stream);
  if (!stream._construct) return;
  for (const state of statesOf(stream)) state.constructed = false;
  const constructed = (/** @type {unknown} */ error) => {
    for (const state of statesOf(stream)) state.constructed = true;
    if (error) stream.destroy(error);
    else resume();
  };
  queueMicrotask(() => stream._construct(constructed));
}

/** @param {AbortSignal} signal @param {any} stream */
function addAbortSignal(signal, stream) {
  const abort = () => stream.destroy(abortError(signal.reason));
  if (signal.aborted) abort();
  else signal.addEventListener("abort", abort, { once: true });
  return stream;
}

/** @param {any} stream @param {unknown} error */
function emitError(stream, error) {
  const states = statesOf(stream);
  if (states.some((state) => state.errorEmitted)) return;
  for (const state of states) Object.assign(state, { errorEmitted: true, errored: error });
  stream.emit("error", error);
}

/** Ends a stream that has failed, in the way that its options ask for. @param {any} stream @param {unknown} error */
function fail(stream, error) {
  const states = statesOf(stream);
  if (states.some((state) => state.destroyed)) return;
  if (states.some((state) => state.autoDestroy)) return void stream.destroy(error);
  for (const state of states) state.errored ??= error;
  queueMicrotask(() => emitError(stream, error));
}

/** Destroys a stream whose sides have all ended, unless its options say not to. @param {any} stream */
function destroyIfDone(stream) {
  if (statesOf(stream).every((state) => state.autoDestroy && (state.endEmitted || state.finished))) stream.destroy();
}

/** @type {Record<string, (this: any, ...args: any[]) => any>} */
const commonMethods = {
  destroy(error) {
    const states = statesOf(this);
    if (states.some((state) => state.destroyed)) return this;
    for (const state of states) Object.assign(state, { destroyed: true, errored: state.errored ?? error ?? null });
    const close = (/** @type {unknown} */ reason) =>
      queueMicrotask(() => {
        this._writableState?.abandon();
        for (const state of states) state.closed = true;
        if (reason) emitError(this, reason);
        if (states.some((state) => state.emitClose)) this.emit("close");
      });
    this._destroy(error ?? null, close);
    return this;
  },
  _destroy: (error, done) => done(error),
};

/** @type {Record<string, (stream: any) => unknown>} */
const commonGetters = {
  destroyed: (stream) => statesOf(stream).some((state) => state.destroyed),
  closed: (stream) => statesOf(stream).some((state) => state.closed),
  errored: (stream) => statesOf(stream)[0]?.errored ?? null,
};

module.exports = {
  ...{ Stream, define, newState, setUp, statesOf, addAbortSignal },
  ...{ fail, destroyIfDone, commonMethods, commonGetters },
};
