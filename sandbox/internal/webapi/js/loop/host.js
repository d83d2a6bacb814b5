// The guest's side of calls to the host.

import { DOMException } from "../errors.js";

/** @typedef {{name: string, message: string, code?: string, cause: number}} HostError */

/** The host's number for each error that it threw. @type {WeakMap<object, number>} */
export const hostCauses = new WeakMap();

/** @type {Map<bigint, {resolve: (value: unknown) => void, reject: (error: unknown) => void, origin: Error}>} */
export const pending = new Map();

/** @type {Record<string, ErrorConstructor>} */
const classes = { Error, TypeError, RangeError, SyntaxError };

/** @param {HostError} described */
export function toError({ name, message, code, cause }) {
  const error = classes[name] ? new classes[name](message) : new DOMException(message, name);
  if (code && classes[name]) Object.assign(error, { code });
  if (cause) hostCauses.set(error, cause);
  return error;
}

/** The host reads only primitives and whole ArrayBuffers. @param {any} object */
function flatten(object) {
  if (object === null || object instanceof ArrayBuffer) return object;
  if (!ArrayBuffer.isView(object)) return JSON.stringify(object);
  const { buffer, byteOffset, byteLength } = object;
  if (byteLength === buffer.byteLength && buffer instanceof ArrayBuffer) return buffer;
  return new Uint8Array(buffer, byteOffset, byteLength).slice().buffer;
}

/** Calls a host function, which may return a promise. @type {typeof __host} */
export function callHost(name, a, b, c, d) {
  let result;
  try {
    result = __bareHost(
      name,
      typeof a === "object" ? flatten(a) : a,
      typeof b === "object" ? flatten(b) : b,
      typeof c === "object" ? flatten(c) : c,
      typeof d === "object" ? flatten(d) : d,
    );
  } catch (/** @type {any} */ thrown) {
    throw thrown instanceof Error ? thrown : toError(thrown);
  }
  if (typeof result !== "bigint") return result;
  // The stack is taken now, while it still says who asked.
  const origin = new Error();
  return new Promise((resolve, reject) => pending.set(result, { resolve, reject, origin }));
}
