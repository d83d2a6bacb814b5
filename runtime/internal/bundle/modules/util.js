const { format, inspect } = Reflect.get(globalThis, Symbol.for("grotto.internal"));

const custom = Symbol.for("nodejs.util.promisify.custom");

/** @param {any} original */
function promisify(original) {
  if (typeof original !== "function") throw new TypeError('The "original" argument must be a function');
  if (original === setTimeout) return require("./timers-promises.js").setTimeout;
  /** @this {unknown} @param {unknown[]} args */
  function promised(...args) {
    return new Promise((resolve, reject) => {
      /** @param {unknown} error @param {unknown} value */
      const done = (error, value) => (error ? reject(error) : resolve(value));
      original.call(this, ...args, done);
    });
  }
  return original[custom] ?? promised;
}

module.exports = {
  format,
  inspect: Object.assign(inspect, { custom: Symbol.for("nodejs.util.inspect.custom") }),
  promisify: Object.assign(promisify, { custom }),
  types: require("./types.js"),
  TextEncoder,
  TextDecoder,
  /** The output is no terminal, so it has no colours. @param {unknown} _style @param {string} text */
  styleText: (_style, text) => text,
  toUSVString: (/** @type {unknown} */ text) => `${text}`.toWellFormed(),
  isArray: Array.isArray,
  /** @param {unknown} a @param {unknown} b */
  isDeepStrictEqual: (a, b) => require("./equal.js")(a, b),
  /** @param {unknown} _options @param {unknown[]} values */
  formatWithOptions: (_options, ...values) => format(...values),
  deprecate: (/** @type {Function} */ original) => original,
  debuglog: () => Object.assign(() => {}, { enabled: false }),
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes.
  stripVTControlCharacters: (/** @type {string} */ text) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, ""),
  /** @param {any} child @param {Function} parent */
  inherits(child, parent) {
    child.super_ = parent;
    Object.setPrototypeOf(child.prototype, parent.prototype);
  },
  /** @param {(...args: unknown[]) => Promise<unknown>} original */
  callbackify: (original) =>
    /** @this {unknown} @param {any[]} args */
    function (...args) {
      const done = args.pop();
      original.apply(this, args).then((value) => done(null, value), done);
    },
};
