/** Makes classes global, under the names that minifying takes from them. @param {Record<string, Function>} classes */
module.exports = function defineGlobals(classes) {
  for (const [name, value] of Object.entries(classes)) {
    Object.defineProperty(value, "name", { value: name });
    Object.defineProperty(value.prototype, Symbol.toStringTag, { value: name, configurable: true });
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
};
