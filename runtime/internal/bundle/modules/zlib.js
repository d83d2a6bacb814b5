// The host compresses whole messages, so a stream gives its output when its input ends.

const bytesOf = require("./bytes.js");
const { coded, withCallback } = require("./errors.js");
const { Transform } = require("./streams/duplex.js");

const constants = {
  ...{ Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4, Z_BLOCK: 5 },
  ...{ Z_OK: 0, Z_STREAM_END: 1, Z_DATA_ERROR: -3, Z_BUF_ERROR: -5, Z_DEFAULT_STRATEGY: 0 },
  ...{ Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1 },
};

/** @typedef {(data: unknown, options?: any) => unknown} Codec */

/** @param {any} options */
function refuseDictionary(options) {
  if (options?.dictionary) throw coded("ERR_NOT_SUPPORTED", "zlib's dictionary option is not available in grotto");
}

/** @param {string} format @returns {Codec} */
const compressor = (format) => (data, options) => {
  refuseDictionary(options);
  return Buffer.from(__host("zlib.compress", format, bytesOf(data), options?.level ?? -1));
};

/** @param {string} [format] which the data itself says, if it is not given @returns {Codec} */
const decompressor = (format) => (data, options) => {
  refuseDictionary(options);
  const bytes = bytesOf(data);
  const found = format ?? (bytes[0] === 0x1f && bytes[1] === 0x8b ? "gzip" : "deflate");
  try {
    return Buffer.from(__host("zlib.decompress", found, bytes, options?.maxOutputLength));
  } catch (/** @type {any} */ error) {
    if (error instanceof RangeError) throw coded("ERR_BUFFER_TOO_LARGE", error.message, RangeError);
    const code = error.message === "unexpected end of file" ? "Z_BUF_ERROR" : "Z_DATA_ERROR";
    throw Object.assign(coded(code, error.message), { errno: constants[code] });
  }
};

/** @param {Codec} codec */
const streamOf = (codec) =>
  class extends Transform {
    bytesWritten = 0;
    /** @type {Uint8Array[]} */
    #chunks = [];
    #options;

    /** @param {object} [options] */
    constructor(options) {
      super();
      this.#options = options;
    }

    /** @param {Uint8Array} chunk @param {string} _ @param {Function} done */
    _transform(chunk, _, done) {
      this.#chunks.push(chunk);
      this.bytesWritten += chunk.length;
      done();
    }

    /** @param {Function} done */
    _flush(done) {
      withCallback(codec)(Buffer.concat(this.#chunks.splice(0)), this.#options, done);
    }

    /** @param {any[]} args */
    flush(...args) {
      if (typeof args.at(-1) === "function") queueMicrotask(args.at(-1));
    }

    /** @param {() => void} [done] */
    close(done) {
      if (done) queueMicrotask(done);
      this.destroy();
    }
  };

/** @type {Record<string, unknown>} */
const zlib = {
  ...constants,
  constants,
  /** @param {unknown} data */
  crc32: (data, previous = 0) => __host("zlib.crc32", bytesOf(data), previous | 0) >>> 0,
};

for (const [name, codec] of Object.entries({
  gzip: compressor("gzip"),
  deflate: compressor("deflate"),
  deflateRaw: compressor("deflate-raw"),
  gunzip: decompressor("gzip"),
  inflate: decompressor("deflate"),
  inflateRaw: decompressor("deflate-raw"),
  unzip: decompressor(),
})) {
  const className = name[0].toUpperCase() + name.slice(1);
  const kind = streamOf(codec);
  zlib[name] = withCallback(codec);
  zlib[`${name}Sync`] = codec;
  zlib[className] = kind;
  zlib[`create${className}`] = (/** @type {object} */ options) => new kind(options);
}

module.exports = zlib;
