import { stackOf } from "../stack.js";
import { format } from "./format.js";
import { inspect } from "./inspect.js";

/** @param {(level: string, text: string) => void} write */
export function newConsole(write) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const startTimes = new Map();

  /** @param {string} level @returns {(...values: unknown[]) => void} */
  const logger =
    (level) =>
    (...values) => {
      const text = format(...values);
      write(level, indent ? indent + text.replaceAll("\n", `\n${indent}`) : text);
    };

  const log = logger("info");
  const warn = logger("warn");
  const error = logger("error");

  /** @param {unknown[]} label */
  function group(...label) {
    if (label.length) log(...label);
    indent += "  ";
  }

  /** @param {unknown[]} values */
  function timeLog(label = "default", ...values) {
    const start = startTimes.get(label);
    if (start === undefined) warn(`No such label '${label}'`);
    else log("%s: %dms", label, Math.round(performance.now() - start), ...values);
  }

  return {
    debug: logger("debug"),
    log,
    info: log,
    warn,
    error,
    dirxml: log,
    group,
    groupCollapsed: group,
    timeLog,
    clear() {},
    groupEnd() {
      indent = indent.slice(2);
    },
    /** @param {unknown} rows */
    table: (rows) => log(rows),
    /** @param {unknown} value @param {import("./inspect.js").Options} [options] */
    dir: (value, options) => log(inspect(value, options)),
    /** @param {unknown[]} values */
    trace: (...values) => error(stackOf(Object.assign(new Error(format(...values)), { name: "Trace" }))),
    /** @param {unknown} condition @param {unknown[]} values */
    assert(condition, ...values) {
      if (!condition) warn(values.length ? `Assertion failed: ${format(...values)}` : "Assertion failed");
    },
    count(label = "default") {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log("%s: %d", label, counts.get(label));
    },
    countReset(label = "default") {
      counts.delete(label);
    },
    time(label = "default") {
      startTimes.set(label, performance.now());
    },
    timeEnd(label = "default") {
      timeLog(label);
      startTimes.delete(label);
    },
  };
}

export const console = newConsole((level, text) => __host("log", level, text));
