// Hashes and random numbers. The members that work with keys are in extras/node-keys.js.

const bytesOf = require("./bytes.js");
const { refuse, withCallback } = require("./errors.js");

class Hash {
  #sum;
  #chunks;

  /** @param {(data: Uint8Array) => ArrayBuffer} sum @param {Uint8Array[]} [chunks] */
  constructor(sum, chunks = []) {
    this.#sum = sum;
    this.#chunks = chunks;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#chunks.push(bytesOf(data, encoding));
    return this;
  }

  copy() {
    return new Hash(this.#sum, [...this.#chunks]);
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const sum = Buffer.from(this.#sum(Buffer.concat(this.#chunks)));
    return encoding && encoding !== "buffer" ? sum.toString(encoding) : sum;
  }
}

refuse(Hash.prototype, "node:crypto.Hash.prototype", "end on once pipe read setEncoding write");

/** @param {string} algorithm */
const createHash = (algorithm) => new Hash((data) => __host("crypto.digest", algorithm, data));

/** @param {string} algorithm @param {any} key bytes, a string or a key object */
function createHmac(algorithm, key) {
  const secret = key?.type === "secret" ? key.export() : bytesOf(key);
  return new Hash((data) => __host("crypto.hmac", algorithm, secret, data));
}

/** @param {ArrayBufferView} view */
function randomFillSync(view, offset = 0, size = view.byteLength - offset) {
  const maxAtOnce = 65536;
  /** @type {any} */
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).subarray(offset, offset + size);
  for (let start = 0; start < bytes.length; start += maxAtOnce) {
    crypto.getRandomValues(bytes.subarray(start, start + maxAtOnce));
  }
  return view;
}

const provided = {
  createHash,
  createHmac,
  randomFillSync,
  randomFill: withCallback(randomFillSync),
  webcrypto: crypto,
  subtle: crypto.subtle,
  randomUUID: crypto.randomUUID,
  getRandomValues: crypto.getRandomValues,
  getHashes: () => "md5 sha1 sha224 sha256 sha3-256 sha3-384 sha3-512 sha384 sha512 sha512-256".split(" "),
  /** @param {string} algorithm @param {unknown} data */
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  /** @param {unknown} a @param {unknown} b */
  timingSafeEqual: (a, b) => bytesOf(a).equals(bytesOf(b)),
  /** @param {number} size @param {Function} [done] */
  randomBytes(size, done) {
    const bytes = randomFillSync(Buffer.alloc(size));
    return done ? queueMicrotask(() => done(null, bytes)) : bytes;
  },
  /** @param {number} first @param {number} [second] */
  randomInt(first, second) {
    const [least, limit] = second === undefined ? [0, first] : [first, second];
    const [high, low] = crypto.getRandomValues(new BigUint64Array(2));
    return least + Number(((high << 64n) | low) % BigInt(limit - least));
  },
};

module.exports = require("./withheld.js")("node:crypto", "grotto does not provide it", provided);
