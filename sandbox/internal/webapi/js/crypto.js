import { toText, viewOf } from "./bytes.js";
import { DOMException } from "./errors.js";

/** The bundler adds the methods for keys, to a package that names one. */
const subtle = {
  /** @param {any} algorithm @param {unknown} data @returns {Promise<ArrayBuffer>} */
  digest: async (algorithm, data) => __host("crypto.digest", `${algorithm?.name ?? algorithm}`, viewOf(data)),
};

export const crypto = {
  subtle,

  /** @template {ArrayBufferView} T @param {T} array */
  getRandomValues(array) {
    if (!ArrayBuffer.isView(array) || /Float|DataView/.test(Object.prototype.toString.call(array))) {
      throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    }
    viewOf(array).set(new Uint8Array(__host("crypto.random", array.byteLength)));
    return array;
  },

  randomUUID() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return toText(bytes, "hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
};
