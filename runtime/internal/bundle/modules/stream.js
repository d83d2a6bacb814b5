const EventEmitter = require("./events.js");
const { Stream, addAbortSignal } = require("./streams/base.js");
const { Duplex, PassThrough, Transform } = require("./streams/duplex.js");
const finished = require("./streams/finished.js");
const { pipeline, whenFinished } = require("./streams/pipeline.js");
const { Readable } = require("./streams/readable.js");
const { Writable } = require("./streams/writable.js");

const promises = {
  finished: whenFinished,
  /** @param {any[]} args the stages, and then perhaps options */
  pipeline(...args) {
    const options = Object.getPrototypeOf(args.at(-1)) === Object.prototype ? args.pop() : undefined;
    return pipeline(Array.isArray(args[0]) && args.length === 1 ? args[0] : args, options);
  },
};

module.exports = Object.assign(Stream, {
  ...{ Stream, Readable, Writable, Duplex, Transform, PassThrough, EventEmitter },
  ...{ promises, finished, addAbortSignal },
  /** @param {any[]} args the stages, and then a callback */
  pipeline(...args) {
    const done = args.pop();
    const stages = Array.isArray(args[0]) && args.length === 1 ? args[0] : args;
    pipeline(stages).then((result) => done(undefined, result), done);
    return stages.at(-1);
  },
  isReadable: (/** @type {any} */ stream) => Boolean(stream?.readable),
  isErrored: (/** @type {any} */ stream) => Boolean(stream?.errored),
  isDestroyed: (/** @type {any} */ stream) => Boolean(stream?.destroyed),
  getDefaultHighWaterMark: (/** @type {boolean} */ objectMode) => (objectMode ? 16 : 16384),
});
