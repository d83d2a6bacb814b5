const { abortError, coded } = require("../errors.js");

/**
 * Calls done once, when a stream has ended, failed or closed too soon. It returns a function that stops the watch.
 * @param {any} stream @param {any} options @param {any} [done]
 * @returns {() => void}
 */
module.exports = function finished(stream, options, done) {
  if (typeof options === "function") return finished(stream, {}, options);
  const { _readableState: reader, _writableState: writer } = stream;
  let isReading = (options?.readable ?? Boolean(reader ?? stream.readable)) && !reader?.endEmitted;
  let isWriting = (options?.writable ?? Boolean(writer ?? stream.writable)) && !writer?.finished;
  let isSettled = false;

  /** @param {unknown} [error] */
  function settle(error) {
    if (isSettled) return;
    isSettled = true;
    done.call(stream, error);
  }
  const settleIfDone = () => isReading || isWriting || settle();
  const listeners = {
    error: settle,
    end() {
      isReading = false;
      settleIfDone();
    },
    finish() {
      isWriting = false;
      settleIfDone();
    },
    close() {
      const premature = isReading || isWriting ? coded("ERR_STREAM_PREMATURE_CLOSE", "Premature close") : undefined;
      settle(stream.errored ?? premature);
    },
  };
  for (const [name, listener] of Object.entries(listeners)) stream.on(name, listener);
  queueMicrotask(stream.closed || (reader ?? writer)?.errorEmitted ? listeners.close : settleIfDone);

  const abort = () => settle(abortError(options.signal.reason));
  if (options?.signal?.aborted) queueMicrotask(abort);
  options?.signal?.addEventListener("abort", abort);

  return () => {
    isSettled = true;
    for (const [name, listener] of Object.entries(listeners)) stream.removeListener(name, listener);
  };
};
