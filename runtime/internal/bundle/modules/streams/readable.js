const { coded, refuse } = require("../errors.js");
const { StringDecoder } = require("../string_decoder.js");
const { Stream, define, newState, setUp, fail, destroyIfDone, commonMethods, commonGetters } = require("./base.js");
const finished = require("./finished.js");

/** @param {any} stream @param {any} options */
function addReadableSide(stream, options) {
  stream._readableState = { ...newState(options, "readable"), flowing: null, endEmitted: false, pipes: [] };
  if (options?.encoding) Readable.prototype.setEncoding.call(stream, options.encoding);
}

/** Asks the source for more, unless it has been asked or there is enough. @param {any} stream */
function askSource(stream, wanted = 0) {
  const state = stream._readableState;
  const hasEnough = state.length > 0 && state.length >= Math.max(state.highWaterMark, wanted);
  if (hasEnough || state.reading || state.ended || state.destroyed || state.errored || !state.constructed) return;
  state.reading = true;
  state.isInRead = true;
  try {
    stream._read(state.highWaterMark);
  } catch (error) {
    fail(stream, error);
  }
  state.isInRead = false;
}

/** Soon tells the reader what there is, ends the stream if it is drained, and asks for more. @param {any} stream */
function schedule(stream) {
  const state = stream._readableState;
  if (state.isScheduled) return;
  state.isScheduled = true;
  queueMicrotask(() => {
    state.isScheduled = false;
    if (state.destroyed || state.errored || state.endEmitted) return;
    if (state.hasNews && (state.length > 0 || state.ended)) {
      state.hasNews = false;
      stream.emit("readable");
    }
    while (state.flowing && stream.read() !== null);
    if (state.ended && state.length === 0 && state.wasReadAtEnd) end(stream);
    else if (state.isWanted) askSource(stream);
  });
}

/** @param {any} stream */
function end(stream) {
  const state = stream._readableState;
  if (state.destroyed || state.errored) return;
  state.endEmitted = true;
  stream.emit("end");
  if (stream.allowHalfOpen === false && stream.writable) stream.end();
  destroyIfDone(stream);
}

/** Takes an object, or as many bytes or characters as there are or were asked for. @param {any} state */
function take(state, size = state.flowing ? state.buffer[0]?.length : state.length) {
  if (state.length === 0) return null;
  if (state.objectMode) {
    state.length--;
    return state.buffer.shift();
  }
  if (size > state.length && !state.ended) return null;
  const parts = [];
  for (let left = Math.min(size, state.length); left > 0; ) {
    let part = state.buffer[0];
    if (part.length > left) [part, state.buffer[0]] = [part.slice(0, left), part.slice(left)];
    else state.buffer.shift();
    parts.push(part);
    left -= part.length;
    state.length -= part.length;
  }
  if (parts.length === 1) return parts[0];
  return state.decoder ? parts.join("") : Buffer.concat(parts);
}

/** @param {any} stream @param {any} chunk @param {"push" | "unshift"} where */
function store(stream, chunk, where) {
  const state = stream._readableState;
  const size = state.objectMode ? 1 : chunk.length;
  if (size === 0) return;
  state.buffer[where](chunk);
  state.length += size;
  state.hasNews = true;
}

/** @param {any} chunk @param {string} [encoding] */
const toBuffer = (chunk = "", encoding = undefined) => (Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk, encoding));

/** @param {any} stream @param {any} target @param {{end?: boolean}} [options] */
function pipe(stream, target, options) {
  const state = stream._readableState;
  const link = { target, isFull: false, unlink() {} };
  const resume = () => {
    link.isFull = false;
    if (!state.pipes.some((/** @type {typeof link} */ other) => other.isFull)) stream.resume();
  };
  const write = (/** @type {unknown} */ chunk) => {
    link.isFull = target.write(chunk) === false;
    if (link.isFull) stream.pause();
  };
  const finish = () => options?.end !== false && target.end?.();
  const unpipe = () => stream.unpipe(target);
  link.unlink = () => {
    stream.removeListener("data", write).removeListener("end", finish);
    target.removeListener("drain", resume).removeListener("close", unpipe);
    target.emit("unpipe", stream);
  };
  state.pipes.push(link);
  target.on("drain", resume);
  target.on("close", unpipe);
  if (state.endEmitted) queueMicrotask(finish);
  stream.on("end", finish).on("data", write);
  target.emit("pipe", stream);
  stream.resume();
  return target;
}

/** @param {any} stream @param {{destroyOnReturn?: boolean}} [options] */
async function* iterate(stream, options) {
  let wake = () => {};
  /** @type {{error: unknown} | undefined} */
  let outcome;
  const onReadable = () => wake();
  stream.on("readable", onReadable);
  finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
    outcome = { error };
    wake();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome?.error) throw outcome.error;
      else if (outcome) return;
      else await new Promise((resolve) => (wake = () => resolve(null)));
    }
  } finally {
    stream.removeListener("readable", onReadable);
    if (!outcome && options?.destroyOnReturn !== false) stream.destroy();
  }
}

/** @type {any} */
const Readable = define(
  Stream,
  function Readable(options) {
    if (new.target === undefined && !(this instanceof Readable)) return Reflect.construct(Readable, [options]);
    addReadableSide(this, options);
    setUp(this, options, () => schedule(this));
  },
  {
    ...commonMethods,
    _read() {
      throw coded("ERR_METHOD_NOT_IMPLEMENTED", "The _read() method is not implemented");
    },
    push(chunk, encoding) {
      const state = this._readableState;
      state.reading = false;
      if (chunk === null) {
        if (state.decoder && !state.ended) store(this, state.decoder.end(), "push");
        state.ended = state.hasNews = true;
      } else if (state.ended) {
        fail(this, coded("ERR_STREAM_PUSH_AFTER_EOF", "stream.push() after EOF"));
      } else if (state.objectMode) {
        store(this, chunk, "push");
      } else {
        const bytes = toBuffer(chunk, encoding);
        store(this, state.decoder ? state.decoder.write(bytes) : bytes, "push");
      }
      // What a source pushes in its own time reaches a flowing reader at once.
      if (state.flowing && !state.isInRead && state.buffer.length === 1 && !state.destroyed) {
        this.emit("data", take(state));
      }
      schedule(this);
      return !state.ended && (state.length < state.highWaterMark || state.length === 0);
    },
    unshift(chunk, encoding) {
      const { objectMode, decoder } = this._readableState;
      if (chunk === null) return this.push(null);
      if (objectMode) store(this, chunk, "unshift");
      else store(this, decoder ? `${chunk}` : toBuffer(chunk, encoding), "unshift");
      schedule(this);
    },
    read(size) {
      const state = this._readableState;
      state.isWanted = true;
      askSource(this, size);
      const chunk = size === 0 || state.destroyed ? null : take(state, size ?? undefined);
      state.wasReadAtEnd = state.ended && state.length === 0;
      if (chunk !== null || state.wasReadAtEnd) schedule(this);
      if (chunk !== null) this.emit("data", chunk);
      return chunk;
    },
    on(name, listener) {
      Stream.prototype.on.call(this, name, listener);
      const state = this._readableState;
      if (name === "data" && state.flowing !== false) this.resume();
      if (name === "readable") {
        Object.assign(state, { flowing: false, isWanted: true, hasNews: true });
        schedule(this);
      }
      return this;
    },
    addListener(name, listener) {
      return this.on(name, listener);
    },
    removeListener(name, listener) {
      Stream.prototype.removeListener.call(this, name, listener);
      if (name !== "readable" || this.listenerCount("readable") > 0) return this;
      this._readableState.flowing = null;
      return this.listenerCount("data") > 0 ? this.resume() : this;
    },
    off(name, listener) {
      return this.removeListener(name, listener);
    },
    pause() {
      const wasPaused = this.isPaused();
      this._readableState.flowing = false;
      if (!wasPaused) this.emit("pause");
      return this;
    },
    resume() {
      const state = this._readableState;
      if (state.flowing) return this;
      state.flowing = this.listenerCount("readable") === 0;
      queueMicrotask(() => this.emit("resume"));
      schedule(this);
      return this;
    },
    isPaused() {
      return this._readableState.flowing === false;
    },
    setEncoding(encoding) {
      const state = this._readableState;
      const buffered = state.buffer.splice(0);
      Object.assign(state, { encoding, decoder: Reflect.construct(StringDecoder, [encoding]), length: 0 });
      for (const chunk of buffered) store(this, state.decoder.write(chunk), "push");
      return this;
    },
    pipe(target, options) {
      return pipe(this, target, options);
    },
    unpipe(target) {
      const state = this._readableState;
      for (const link of [...state.pipes]) {
        if (target && link.target !== target) continue;
        state.pipes.splice(state.pipes.indexOf(link), 1);
        link.unlink();
        if (state.pipes.length === 0) this.pause();
      }
      return this;
    },
    iterator(options) {
      return iterate(this, options);
    },
    [Symbol.asyncIterator]() {
      return iterate(this);
    },
    async toArray() {
      const chunks = [];
      for await (const chunk of this) chunks.push(chunk);
      return chunks;
    },
    async forEach(visit) {
      for await (const chunk of this) await visit(chunk);
    },
    map(change) {
      return from(mapped(this, async (chunk) => [await change(chunk)]));
    },
    filter(keep) {
      return from(mapped(this, async (chunk) => ((await keep(chunk)) ? [chunk] : [])));
    },
    flatMap(change) {
      return from(mapped(this, change));
    },
  },
  {
    ...commonGetters,
    readable: ({ _readableState: state }) => !state.destroyed && !state.errored && !state.endEmitted,
    readableEnded: ({ _readableState: state }) => state.endEmitted,
    readableAborted: ({ _readableState: state }) => Boolean(state.destroyed || state.errored) && !state.endEmitted,
    readableFlowing: ({ _readableState: state }) => state.flowing,
    readableLength: ({ _readableState: state }) => state.length,
    readableEncoding: ({ _readableState: state }) => state.encoding ?? null,
    readableObjectMode: ({ _readableState: state }) => state.objectMode,
    readableHighWaterMark: ({ _readableState: state }) => state.highWaterMark,
  },
);

refuse(Readable.prototype, "node:stream.Readable.prototype", "compose drop every find reduce some take wrap");

/** @param {AsyncIterable<unknown>} source @param {(chunk: unknown) => any} change */
async function* mapped(source, change) {
  for await (const chunk of source) yield* await change(chunk);
}

/** @param {any} source @param {object} [options] */
function from(source, options) {
  const items = typeof source === "string" || Buffer.isBuffer(source) ? [source] : source;
  const iterator = (items[Symbol.asyncIterator] ?? items[Symbol.iterator]).call(items);
  const stream = new Readable({
    objectMode: true,
    highWaterMark: 1,
    ...options,
    async read() {
      try {
        const { done, value } = await iterator.next();
        stream.push(done ? null : await value);
      } catch (error) {
        stream.destroy(error);
      }
    },
    /** @param {unknown} error @param {Function} done */
    destroy(error, done) {
      // The source may be waiting for a chunk that never comes, so its end is not awaited.
      Promise.resolve(iterator.return?.()).catch(() => {});
      done(error);
    },
  });
  return stream;
}

/** @param {any} stream */
function toWeb(stream) {
  const chunks = iterate(stream);
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.isBuffer(value) ? new Uint8Array(value) : value);
    },
    cancel: () => void stream.destroy(),
  });
}

/** @param {unknown} source @param {object} [options] */
const fromWeb = (source, options) => from(source, { objectMode: false, highWaterMark: 16384, ...options });

module.exports = { Readable: Object.assign(Readable, { from, fromWeb, toWeb }), addReadableSide, schedule };
