// The host compresses whole messages, so a stream gives its output when its input ends.

const bytesOf = require("../bytes.js");
const defineGlobals = require("./define.js");

/** @param {string} operation @param {string} format */
function transformer(operation, format) {
  if (!["gzip", "deflate", "deflate-raw"].includes(format)) {
    throw new TypeError(`The format "${format}" is not available in grotto, which has gzip, deflate and deflate-raw`);
  }
  /** @type {Uint8Array[]} */
  const chunks = [];
  return {
    transform: (/** @type {unknown} */ chunk) => void chunks.push(bytesOf(chunk)),
    /** @param {TransformStreamDefaultController} controller */
    flush(controller) {
      // -1 is both the default level and the default limit.
      const output = new Uint8Array(__host(operation, format, Buffer.concat(chunks.splice(0)), -1));
      if (output.length > 0) controller.enqueue(output);
    },
  };
}

defineGlobals({
  CompressionStream: class extends TransformStream {
    /** @param {string} format */
    constructor(format) {
      super(transformer("zlib.compress", format));
    }
  },
  DecompressionStream: class extends TransformStream {
    /** @param {string} format */
    constructor(format) {
      super(transformer("zlib.decompress", format));
    }
  },
});
