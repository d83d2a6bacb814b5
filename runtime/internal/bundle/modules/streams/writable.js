const { coded } = require("../errors.js");
const { Stream, define, newState, setUp, fail, destroyIfDone, commonMethods, commonGetters } = require("./base.js");
const finished = require("./finished.js");

/** @param {any} stream @param {any} options */
function addWritableSide(stream, options) {
  /** @type {any} */
  const state = {
    ...newState(options, "writable"),
    decodeStrings: options?.decodeStrings !== false,
    defaultEncoding: options?.defaultEncoding ?? "utf8",
    corked: 0,
    finished: false,
    needDrain: false,
    /** Tells the writes that are still waiting that they will not happen. */
    abandon() {
      for (const { done } of state.buffer.splice(0)) done?.(state.errored ?? destroyedError());
    },
  };
  stream._writableState = state;
}

const destroyedError = () => coded("ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed");

/** Starts the next write, or else finishes a stream that has been ended. @param {any} stream */
function advance(stream) {
  const state = stream._writableState;
  while (!state.writing && !state.corked && state.constructed && !state.destroyed && !state.errored) {
    if (state.buffer.length === 0) return queueMicrotask(() => whenIdle(stream));
    writeNext(stream);
  }
}

/** @param {any} stream */
function writeNext(stream) {
  const state = stream._writableState;
  const isBatch = stream._writev && (state.buffer.length > 1 || !stream._write);
  const writes = state.buffer.splice(0, isBatch ? state.buffer.length : 1);
  let hasReturned = false;
  const written = (/** @type {unknown} */ error) => {
    state.writing = false;
    for (const { size, done } of writes) {
      state.length -= size;
      if (done) queueMicrotask(() => done(error ?? null));
    }
    if (error) fail(stream, error);
    else if (hasReturned) advance(stream);
  };
  state.writing = true;
  if (isBatch) stream._writev(writes, written);
  else if (stream._write) stream._write(writes[0].chunk, writes[0].encoding, written);
  else throw coded("ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented");
  hasReturned = true;
}

/** @param {any} stream */
function whenIdle(stream) {
  const state = stream._writableState;
  if (state.writing || state.buffer.length > 0 || state.destroyed || state.errored || state.finalCalled) return;
  if (!state.ended) {
    const wasFull = state.needDrain;
    state.needDrain = false;
    if (wasFull) stream.emit("drain");
    return;
  }
  state.finalCalled = true;
  const finish = (/** @type {unknown} */ error) => {
    if (error) return fail(stream, error);
    stream.emit("prefinish");
    queueMicrotask(() => {
      if (state.destroyed) return;
      state.finished = true;
      stream.emit("finish");
      destroyIfDone(stream);
    });
  };
  try {
    if (stream._final) stream._final(finish);
    else finish(null);
  } catch (error) {
    fail(stream, error);
  }
}

/** @type {Record<string, (this: any, ...args: any[]) => any>} */
const writableMethods = {
  write(chunk, ...rest) {
    const state = this._writableState;
    const done = rest.find((argument) => typeof argument === "function");
    let encoding = typeof rest[0] === "string" ? rest[0] : state.defaultEncoding;
    if (chunk === null) throw coded("ERR_STREAM_NULL_VALUES", "May not write null values to stream", TypeError);
    if (!state.objectMode && (typeof chunk !== "string" || state.decodeStrings)) {
      if (typeof chunk !== "string" && !(chunk instanceof Uint8Array)) {
        throw coded("ERR_INVALID_ARG_TYPE", "The chunk must be a string, a Buffer or a Uint8Array", TypeError);
      }
      if (!Buffer.isBuffer(chunk)) chunk = Buffer.from(chunk, encoding);
      encoding = "buffer";
    }
    if (state.ended || state.destroyed) {
      const error = state.ended ? coded("ERR_STREAM_WRITE_AFTER_END", "write after end") : destroyedError();
      queueMicrotask(() => done?.(error));
      fail(this, error);
      return false;
    }
    const size = state.objectMode ? 1 : chunk.length;
    state.buffer.push({ chunk, encoding, size, done });
    state.length += size;
    advance(this);
    const hasRoom = state.length < state.highWaterMark || state.length === 0;
    state.needDrain ||= !hasRoom;
    return hasRoom && !state.errored && !state.destroyed;
  },
  end(...args) {
    const state = this._writableState;
    if (typeof args.at(-1) === "function") finished(this, { readable: false }, args.pop());
    if (args[0] !== undefined && args[0] !== null) writableMethods.write.call(this, args[0], args[1]);
    Object.assign(state, { ended: true, corked: 0 });
    advance(this);
    return this;
  },
  cork() {
    this._writableState.corked++;
  },
  uncork() {
    this._writableState.corked = Math.max(0, this._writableState.corked - 1);
    advance(this);
  },
  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = encoding;
    return this;
  },
};

/** @type {Record<string, (stream: any) => unknown>} */
const writableGetters = {
  writable: ({ _writableState: state }) => !state.destroyed && !state.errored && !state.ended,
  writableEnded: ({ _writableState: state }) => state.ended,
  writableFinished: ({ _writableState: state }) => state.finished,
  writableLength: ({ _writableState: state }) => state.length,
  writableCorked: ({ _writableState: state }) => state.corked,
  writableNeedDrain: ({ _writableState: state }) => state.needDrain,
  writableObjectMode: ({ _writableState: state }) => state.objectMode,
  writableHighWaterMark: ({ _writableState: state }) => state.highWaterMark,
};

/** @type {any} */
const Writable = define(
  Stream,
  function Writable(options) {
    if (new.target === undefined && !(this instanceof Writable)) return Reflect.construct(Writable, [options]);
    addWritableSide(this, options);
    setUp(this, options, () => advance(this));
  },
  { ...commonMethods, ...writableMethods },
  { ...commonGetters, ...writableGetters },
);

// A Duplex inherits from Readable, and counts as a Writable too.
Object.defineProperty(Writable, Symbol.hasInstance, {
  /** @param {any} value */
  value(value) {
    return Function.prototype[Symbol.hasInstance].call(this, value) || (this === Writable && !!value?._writableState);
  },
});

/** @param {WritableStream} sink @param {object} [options] */
Writable.fromWeb = (sink, options) => {
  const writer = sink.getWriter();
  return new Writable({
    ...options,
    /** @param {unknown} chunk @param {unknown} _ @param {any} done */
    write: (chunk, _, done) => writer.write(chunk).then(() => done(), done),
    final: (/** @type {any} */ done) => writer.close().then(() => done(), done),
  });
};

/** @param {any} stream */
Writable.toWeb = (stream) => {
  /** @param {string} method @param {unknown[]} args @returns {Promise<void>} */
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      stream[method](...args, (/** @type {unknown} */ error) => (error ? reject(error) : resolve()));
    });
  // The web stream's promises report its errors.
  stream.on("error", () => {});
  return new WritableStream({
    write: (chunk) => call("write", chunk),
    close: () => call("end"),
    abort: (reason) => void stream.destroy(reason),
  });
};

module.exports = { Writable, addWritableSide, advance, writableMethods, writableGetters };
