/**
 * Returns an error with the code that Node gives it, which libraries branch on.
 * @param {string} code @param {string} message @param {ErrorConstructor} [kind]
 */
const coded = (code, message, kind = Error) => Object.assign(new kind(message), { code });

/** @param {unknown} [cause] */
const abortError = (cause) => Object.assign(new Error("The operation was aborted", { cause }), { name: "AbortError", code: "ABORT_ERR" });

/** @param {string} what */
const unavailable = (what) => coded("ERR_NOT_SUPPORTED", `${what} is not available in grotto`);

/** Gives an object methods that throw their own names. @param {any} target @param {string} owner @param {string} names */
function refuse(target, owner, names) {
  for (const name of names.split(" ")) {
    target[name] = () => {
      throw unavailable(`${owner}.${name}`);
    };
  }
}

/**
 * Turns a function into one that hands its result to a callback, which is its last argument.
 * @param {(...args: any[]) => unknown} work @returns {(...args: any[]) => void}
 */
const withCallback =
  (work) =>
  (...args) => {
    const done = args.pop();
    if (typeof done !== "function") throw coded("ERR_INVALID_ARG_TYPE", "The callback must be a function", TypeError);
    queueMicrotask(() => {
      let result;
      try {
        result = work(...args);
      } catch (error) {
        return done(error);
      }
      done(null, result);
    });
  };

module.exports = { coded, abortError, unavailable, refuse, withCallback };
