const { newConsole } = Reflect.get(globalThis, Symbol.for("grotto.internal"));

/** @param {any} first options, or the stream for output @param {any} [second] the stream for errors */
function Console(first, second) {
  const { stdout, stderr = stdout } = first?.write ? { stdout: first, stderr: second } : (first ?? {});
  if (typeof stdout?.write !== "function") throw new TypeError("Console expects a writable stream for stdout");
  /** @param {string} level @param {string} text */
  const write = (level, text) => (level === "warn" || level === "error" ? stderr : stdout).write(`${text}\n`);
  return Object.assign(Object.create((new.target ?? Console).prototype), newConsole(write));
}

module.exports = Object.assign(console, { Console });
