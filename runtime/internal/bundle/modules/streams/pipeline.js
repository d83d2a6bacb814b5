const process = require("node:process");
const { abortError } = require("../errors.js");
const finished = require("./finished.js");
const { Readable } = require("./readable.js");
const { Writable } = require("./writable.js");

/** @param {any} stream @param {object} [options] @returns {Promise<void>} */
const whenFinished = (stream, options) =>
  new Promise((resolve, reject) => {
    finished(stream, options ?? {}, (/** @type {unknown} */ error) => (error ? reject(error) : resolve()));
  });

/** @param {any} source */
const toReadable = (source) => (typeof source.pipe === "function" ? source : Readable.from(source));

/**
 * Joins streams, iterables and functions, and promises the result of the last.
 * If one fails, all are destroyed.
 * @param {any[]} stages @param {{signal?: AbortSignal, end?: boolean}} [options]
 */
async function pipeline(stages, { signal, end } = {}) {
  const streams = [];
  const outcomes = [];
  /** @type {any} */
  let source;
  for (const [index, stage] of stages.entries()) {
    const isLast = index === stages.length - 1;
    if (typeof stage === "function") {
      const result = source ? stage(source, { signal }) : stage({ signal });
      if (isLast) {
        outcomes.push(result?.[Symbol.asyncIterator] ? whenFinished(toReadable(result).resume()) : result);
        break;
      }
      source = toReadable(result);
    } else if (!source) {
      source = toReadable(stage);
    } else if (stage instanceof TransformStream) {
      source = toReadable(Readable.toWeb(source).pipeThrough(stage));
    } else {
      const target = stage instanceof WritableStream ? Writable.fromWeb(stage) : stage;
      const staysOpen = isLast && (end === false || target === process.stdout || target === process.stderr);
      source.pipe(target, { end: !staysOpen });
      if (staysOpen) break;
      source = target;
    }
    streams.push(source);
    outcomes.push(whenFinished(source, isLast ? { readable: false, writable: true } : { writable: false }));
  }

  const aborted = new Promise((_, reject) => {
    if (signal?.aborted) reject(abortError(signal.reason));
    signal?.addEventListener("abort", () => reject(abortError(signal.reason)));
  });
  try {
    const failed = Promise.all(outcomes).then(() => aborted);
    return await Promise.race([aborted, failed, outcomes.at(-1)]);
  } catch (error) {
    for (const stream of streams) stream.destroy?.(error);
    throw error;
  }
}

module.exports = { pipeline, whenFinished };
