// The keys of Web Crypto. Every guest has crypto.subtle.digest, and this adds the rest.

const { algorithms, buffer, hashName } = require("../keys/algorithms.js");
const { materials, importKey, generateKey, publicPart, toJWK } = require("../keys/material.js");
const defineGlobals = require("./define.js");

/** @typedef {import("../keys/material.js").Material} Material */

const publicUsages = ["verify", "encrypt", "wrapKey"];
/** The operation that allows each usage which has none of its own. @type {Record<string, string>} */
const servedBy = { wrapKey: "encrypt", unwrapKey: "decrypt", deriveKey: "deriveBits" };
const maxSecretBits = 1 << 19;

/** @param {string} name @param {string} message @returns {never} */
function fail(name, message) {
  throw new DOMException(message, name);
}

/** Returns an algorithm's parameters, with its name as the standard spells it. @param {any} given */
function normalize(given) {
  const wanted = `${given?.name ?? given}`;
  const name = Object.keys(algorithms).find((known) => known.toUpperCase() === wanted.toUpperCase());
  if (!name) fail("NotSupportedError", `The algorithm ${wanted} is not available in grotto`);
  return typeof given === "string" ? { name } : { ...given, name };
}

/** @param {string} name @param {string} usage */
const operationOf = (name, usage) => Reflect.get(algorithms[name], usage) ?? Reflect.get(algorithms[name], servedBy[usage]);

class CryptoKey {
  /** @param {Material} material @param {any} parameters @param {boolean} extractable @param {string[]} usages */
  constructor(material, parameters, extractable, usages) {
    if (!material?.bytes) throw new TypeError("Illegal constructor");
    const { name } = parameters;
    const isAllowed = (/** @type {string} */ usage) =>
      typeof operationOf(name, usage) === "function" && (material.type === "secret" || publicUsages.includes(usage) === (material.type === "public"));
    const wrong = usages.find((usage) => !isAllowed(usage));
    if (wrong) fail("SyntaxError", `A ${material.type} ${name} key cannot be used to ${wrong}`);
    if (usages.length === 0 && material.type !== "public") fail("SyntaxError", "The key needs at least one usage");
    this.type = material.type;
    this.extractable = Boolean(extractable);
    this.algorithm = describe(material, parameters);
    this.usages = [...new Set(usages)];
    materials.set(this, material);
  }
}

/** Returns a key's algorithm, if its material suits the parameters. @param {Material} material @param {any} parameters */
function describe({ family = "secret", bytes, bits, exponent = 0, curve }, { name, hash, namedCurve }) {
  if (family !== algorithms[name].family) fail("DataError", `A key of the type ${family} is no key for ${name}`);
  /** @type {any} */
  const algorithm = algorithms[name].hasHash ? { name, hash: { name: hashName(hash) } } : { name };
  if (family === "rsa") {
    const digits = exponent.toString(16);
    const publicExponent = new Uint8Array(Buffer.from(digits.length % 2 ? `0${digits}` : digits, "hex"));
    return { ...algorithm, modulusLength: bits, publicExponent };
  }
  if (family === "ec") {
    if (curve !== namedCurve) fail("DataError", `The key is on the curve ${curve}, and not ${namedCurve}`);
    return { name, namedCurve };
  }
  if (name.startsWith("AES") && ![16, 24, 32].includes(bytes.length)) {
    fail("DataError", "An AES key has 128, 192 or 256 bits");
  }
  return name.startsWith("AES") || name === "HMAC" ? { ...algorithm, length: 8 * bytes.length } : algorithm;
}

/** @param {any} key */
function materialOf(key) {
  const material = materials.get(key);
  if (!material || !(key instanceof CryptoKey)) throw new TypeError("The key must be a CryptoKey");
  return material;
}

/** @param {unknown} data @returns {ArrayBuffer} */
const toArrayBuffer = (data) => (data instanceof ArrayBuffer ? data : buffer(data, "result").buffer);

/** Does an operation, if the key allows it. @param {string} usage @param {unknown} given @param {any} key @param {unknown[]} data */
function use(usage, given, key, ...data) {
  const parameters = normalize(given);
  const { bytes } = materialOf(key);
  if (key.algorithm.name !== parameters.name || !key.usages.includes(usage)) {
    fail("InvalidAccessError", `This ${key.algorithm.name} key may not be used to ${usage} with ${parameters.name}`);
  }
  const result = operationOf(parameters.name, usage)(parameters, { bytes, hash: key.algorithm.hash?.name }, ...data);
  return usage === "verify" ? result : toArrayBuffer(result);
}

/** Returns the size in bits of a secret key that is to be made. @param {any} parameters */
function secretBits({ name, length, hash }) {
  if (name === "HMAC") {
    const bits = length ?? (["SHA-1", "SHA-256"].includes(hashName(hash)) ? 512 : 1024);
    if (bits > 0 && bits <= maxSecretBits) return bits;
    fail("OperationError", `An HMAC key has from 1 to ${maxSecretBits} bits`);
  }
  if (!name.startsWith("AES")) return null;
  return [128, 192, 256].includes(length) ? length : fail("OperationError", "An AES key has 128, 192 or 256 bits");
}

/** @param {string} format @param {any} data @param {any} parameters @returns {Material} */
function readMaterial(format, data, { name, namedCurve }) {
  const { family } = algorithms[name];
  if (family === "secret" && format === "raw") return { type: "secret", bytes: buffer(data, "key") };
  if (family === "secret" && format === "jwk") {
    if (data?.kty !== "oct" || typeof data.k !== "string") fail("DataError", 'The JWK needs "kty": "oct", and a "k"');
    return { type: "secret", bytes: Buffer.from(data.k, "base64url") };
  }
  if (family !== "secret" && format === "jwk") return importKey(format, data);
  if (family !== "secret" && ["spki", "pkcs8", "raw"].includes(format)) {
    const material = importKey(format, buffer(data, "key"), namedCurve ?? name);
    if (material.type === (format === "pkcs8" ? "private" : "public")) return material;
  }
  fail("NotSupportedError", `A ${name} key cannot be imported in the format ${format}`);
}

/** @param {any} key */
function jwkName({ algorithm }) {
  return algorithms[algorithm.name].jwkName?.(algorithm.hash?.name.slice("SHA-".length) ?? algorithm.length);
}

/** @param {string} format @param {any} key */
function exportKey(format, key) {
  const material = materialOf(key);
  if (!key.extractable) fail("InvalidAccessError", "key is not extractable");
  if (format === "jwk") {
    const alg = jwkName(key);
    return { key_ops: [...key.usages], ext: true, ...toJWK(material), ...(alg && { alg }) };
  }
  if (format === { secret: "raw", public: "spki", private: "pkcs8" }[material.type]) return toArrayBuffer(material.bytes);
  if (format === "raw" && material.type === "public") return __host("key.export", format, material.bytes);
  fail("InvalidAccessError", `A ${material.type} key cannot be exported in the format ${format}`);
}

/** @type {Record<string, (...args: any[]) => Promise<unknown>>} */
const subtle = {
  sign: async (algorithm, key, data) => use("sign", algorithm, key, buffer(data, "data")),
  verify: async (algorithm, key, signature, data) => use("verify", algorithm, key, buffer(data, "data"), buffer(signature, "signature")),
  encrypt: async (algorithm, key, data) => use("encrypt", algorithm, key, buffer(data, "data")),
  decrypt: async (algorithm, key, data) => use("decrypt", algorithm, key, buffer(data, "data")),
  deriveBits: async (algorithm, key, bits) => use("deriveBits", algorithm, key, bits),
  exportKey: async (format, key) => exportKey(format, key),

  async importKey(format, data, algorithm, extractable, usages) {
    const parameters = normalize(algorithm);
    const key = new CryptoKey(readMaterial(format, data, parameters), parameters, extractable, [...usages]);
    if (format !== "jwk") return key;
    if (data.ext === false && extractable) fail("DataError", 'The "ext" of the JWK forbids an extractable key');
    if (data.key_ops && !key.usages.every((usage) => data.key_ops.includes(usage))) {
      fail("DataError", 'The "key_ops" of the JWK do not allow these usages');
    }
    if (data.alg && (jwkName(key) ?? data.alg) !== data.alg) {
      fail("DataError", `The "alg" of the JWK is ${data.alg}, and not ${jwkName(key)}`);
    }
    return key;
  },

  async generateKey(algorithm, extractable, usages) {
    const parameters = normalize(algorithm);
    const { name, namedCurve, modulusLength, publicExponent } = parameters;
    const { family } = algorithms[name];
    if (family === "secret") {
      const bits = secretBits(parameters) ?? fail("NotSupportedError", `A ${name} key cannot be generated`);
      const bytes = crypto.getRandomValues(Buffer.alloc(Math.ceil(bits / 8)));
      return new CryptoKey({ type: "secret", bytes }, parameters, extractable, [...usages]);
    }
    const exponent = () => Number.parseInt(buffer(publicExponent, "publicExponent").toString("hex"), 16);
    const material = family === "rsa" ? generateKey("", modulusLength, exponent()) : generateKey(namedCurve || name);
    const ofSide = (/** @type {boolean} */ isPublic) => [...usages].filter((usage) => publicUsages.includes(usage) === isPublic);
    return {
      publicKey: new CryptoKey(publicPart(material), parameters, true, ofSide(true)),
      privateKey: new CryptoKey(material, parameters, extractable, ofSide(false)),
    };
  },

  async deriveKey(algorithm, key, derived, extractable, usages) {
    const bytes = use("deriveKey", algorithm, key, secretBits(normalize(derived)));
    return subtle.importKey("raw", bytes, derived, extractable, usages);
  },

  async wrapKey(format, key, wrappingKey, algorithm) {
    let exported = exportKey(format, key);
    if (format === "jwk") {
      // AES-KW takes only whole blocks of 8 bytes.
      const text = JSON.stringify(exported);
      exported = Buffer.from(normalize(algorithm).name === "AES-KW" ? text.padEnd((text.length + 7) & ~7) : text);
    }
    return use("wrapKey", algorithm, wrappingKey, buffer(exported, "key"));
  },

  async unwrapKey(format, wrapped, unwrappingKey, algorithm, ...rest) {
    const bytes = use("unwrapKey", algorithm, unwrappingKey, buffer(wrapped, "key"));
    return subtle.importKey(format, format === "jwk" ? JSON.parse(new TextDecoder().decode(bytes)) : bytes, ...rest);
  },
};

Object.assign(crypto.subtle, subtle);
defineGlobals({ CryptoKey });
