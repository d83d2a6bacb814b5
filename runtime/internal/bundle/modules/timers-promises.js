const { abortError } = require("./errors.js");

/** @param {number} [delay] @param {unknown} [value] @param {{signal?: AbortSignal}} [options] */
const wait = (delay, value, { signal } = {}) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, delay, value);
    const abort = () => {
      clearTimeout(timer);
      reject(abortError(signal?.reason));
    };
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });

module.exports = {
  setTimeout: wait,
  /** @param {unknown} [value] @param {{signal?: AbortSignal}} [options] */
  setImmediate: (value, options) => wait(0, value, options),
  /** @param {number} [delay] @param {unknown} [value] @param {{signal?: AbortSignal}} [options] */
  async *setInterval(delay, value, options) {
    for (;;) yield await wait(delay, value, options);
  },
  scheduler: { wait: (/** @type {number} */ delay) => wait(delay), yield: () => wait(0) },
};
