import { toText } from "./bytes.js";
import { fail } from "./loop/fail.js";

/** What the guest assigned to process.env; undefined for what it deleted. @type {Map<string, string | undefined>} */
const changes = new Map();

/** @param {string | symbol} name @returns {string | undefined} */
function lookUp(name) {
  if (typeof name === "symbol") return undefined;
  return changes.has(name) ? changes.get(name) : __host("env.get", name);
}

/** @param {string | symbol} name @param {string | undefined} value */
function change(name, value) {
  changes.set(String(name), value);
  return true;
}

// Each read asks the host, since one snapshot serves calls with different grants.
const env = new Proxy(
  {},
  {
    get: (target, name) => lookUp(name) ?? Reflect.get(target, name),
    has: (target, name) => lookUp(name) !== undefined || name in target,
    set: (_, name, value) => change(name, `${value}`),
    defineProperty: (_, name, { value }) => change(name, `${value}`),
    deleteProperty: (_, name) => change(name, undefined),
    ownKeys: () => [...new Set([...__host("env.names"), ...changes.keys()])].filter((name) => !changes.has(name) || changes.get(name) !== undefined),
    getOwnPropertyDescriptor(_, name) {
      const value = lookUp(name);
      return value === undefined ? undefined : { value, writable: true, enumerable: true, configurable: true };
    },
  },
);

/** @param {[number, number]} [since] */
function hrtime(since = [0, 0]) {
  const nanoseconds = Math.round(performance.now() * 1e6) - since[0] * 1e9 - since[1];
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(performance.now() * 1e6));

/** @this {unknown} */
function returnThis() {
  return this;
}

/** @param {string} level @param {number} fd */
const output = (level, fd) => ({
  fd,
  isTTY: false,
  writable: true,
  // It never fills, fails or closes, so it has no events.
  ...Object.fromEntries(["on", "once", "off", "removeListener", "emit", "end"].map((name) => [name, returnThis])),
  /** @param {unknown} text @param {unknown[]} rest */
  write(text, ...rest) {
    __host("log", level, (text instanceof Uint8Array ? toText(text) : `${text}`).replace(/\n$/, ""));
    const done = rest.at(-1);
    if (typeof done === "function") queueMicrotask(() => done());
    return true;
  },
});

/** A guest gets no signals and never exits, so its listeners have nothing to hear. @returns {object} */
const ignoreListener = () => process;

/**
 * Every host looks alike. There is no versions.node, so that libraries take
 * their portable path and not the one that needs files and sockets.
 */
export const process = {
  env,
  title: "grotto",
  platform: "linux",
  arch: "wasm32",
  version: "v22.0.0",
  versions: {},
  pid: 1,
  argv: [],
  execArgv: [],
  stdout: output("info", 1),
  stderr: output("error", 2),
  hrtime,
  cwd: () => "/",
  uptime: () => performance.now() / 1000,
  /** @param {Function} callback @param {unknown[]} args */
  nextTick: (callback, ...args) => queueMicrotask(() => callback(...args)),
  /** @param {unknown} warning */
  emitWarning: (warning) => __host("log", "warn", `${warning}`),
  exit(code = 0) {
    const error = new Error(`process.exit(${code}) was called: a plugin must return or throw`);
    fail(error);
    throw error;
  },
  on: ignoreListener,
  once: ignoreListener,
  off: ignoreListener,
  addListener: ignoreListener,
  removeListener: ignoreListener,
  removeAllListeners: ignoreListener,
  setMaxListeners: ignoreListener,
  listeners: () => [],
  emit: () => false,
};
