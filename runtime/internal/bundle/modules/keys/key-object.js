// The keys of node:crypto.

const bytesOf = require("../bytes.js");
const { coded, unavailable } = require("../errors.js");
const { materials, importKey, generateKey, publicPart, toJWK } = require("./material.js");

/** @typedef {import("./material.js").Material} Material */

/** OpenSSL's name for each curve. @type {Record<string, string>} */
const curveNames = { "P-256": "prime256v1", "P-384": "secp384r1", "P-521": "secp521r1" };

/** @param {Material} material @param {string} type @param {Uint8Array} der */
function toPEM(material, type, der) {
  const label = `${{ pkcs1: "RSA ", sec1: "EC " }[type] ?? ""}${material.type.toUpperCase()} KEY`;
  const lines = bytesOf(der)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

class KeyObject {
  #material;

  /** @param {Material} material */
  constructor(material) {
    this.#material = material;
    this.type = material.type;
    materials.set(this, material);
    const { type, bytes, family, bits, exponent = 0, curve = "" } = material;
    if (type === "secret") this.symmetricKeySize = bytes.length;
    this.asymmetricKeyType = family;
    if (family === "rsa") this.asymmetricKeyDetails = { modulusLength: bits, publicExponent: BigInt(exponent) };
    else if (family) this.asymmetricKeyDetails = family === "ec" ? { namedCurve: curveNames[curve] } : {};
  }

  get [Symbol.toStringTag]() {
    return "KeyObject";
  }

  /** @param {object} cryptoKey */
  static from(cryptoKey) {
    const material = materials.get(cryptoKey);
    if (!material) throw coded("ERR_INVALID_ARG_TYPE", "The key must be a CryptoKey", TypeError);
    return new KeyObject(material);
  }

  /** @param {any} [options] */
  export({ format, type, cipher } = {}) {
    const material = this.#material;
    if (cipher) throw unavailable("A key with a passphrase");
    if (format === "jwk") return toJWK(material);
    if (material.type === "secret") return bytesOf(material.bytes);
    const isOwnForm = type === (material.type === "public" ? "spki" : "pkcs8");
    const der = bytesOf(isOwnForm ? material.bytes : __host("key.export", type, material.bytes));
    return format === "der" ? der : toPEM(material, type, der);
  }

  /** @param {KeyObject} other */
  equals(other) {
    return this.type === other.type && this.#material.bytes.equals(other.#material.bytes);
  }
}

/** Reads a key in any of the ways that Node takes one. @param {any} given @param {boolean} isPublic @returns {Material} */
function readKey(given, isPublic) {
  const { key = given, format = "pem", type, encoding } = typeof given === "string" ? {} : given;
  const held = materials.get(key);
  if (held) return held;
  if (format === "jwk") return importKey(format, key);
  if (format === "pem") return importKey(format, bytesOf(key, encoding));
  return importKey(type === "pkcs1" && isPublic ? "pkcs1-public" : type, bytesOf(key, encoding));
}

/** @param {unknown} given */
function privateKey(given) {
  const material = readKey(given, false);
  if (material.type === "private") return material;
  throw coded("ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", `The key is ${material.type}, and must be private`, TypeError);
}

/** @param {unknown} given */
function publicKey(given) {
  const material = readKey(given, true);
  if (material.type !== "secret") return publicPart(material);
  throw coded("ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", "The key is secret, and must be public", TypeError);
}

/** @param {any} key @param {string} [encoding] */
const secretOf = (key, encoding) => materials.get(key)?.bytes ?? bytesOf(key, encoding);

/** @param {string} type @param {any} [options] */
function generateKeyPairSync(type, options = {}) {
  const { modulusLength, publicExponent = 65537, namedCurve, publicKeyEncoding, privateKeyEncoding } = options;
  const ec = Object.keys(curveNames).find((name) => curveNames[name] === namedCurve) ?? `${namedCurve}`;
  const curve = { rsa: "", ec, ed25519: "Ed25519", x25519: "X25519" }[type];
  if (curve === undefined) throw unavailable(`The type of key "${type}"`);
  const material = generateKey(curve, modulusLength, publicExponent);
  /** @param {Material} part @param {object} [encoding] */
  const encode = (part, encoding) => (encoding ? new KeyObject(part).export(encoding) : new KeyObject(part));
  return { publicKey: encode(publicPart(material), publicKeyEncoding), privateKey: encode(material, privateKeyEncoding) };
}

module.exports = { KeyObject, privateKey, publicKey, secretOf, generateKeyPairSync };
