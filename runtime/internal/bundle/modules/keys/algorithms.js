// The algorithms of Web Crypto: which keys each takes, and how it does each of its operations.

const bytesOf = require("../bytes.js");
const { runAES, pad, unpad, keyWrap } = require("./aes.js");
const { materials } = require("./material.js");

/**
 * @typedef {(parameters: any, key: {bytes: any, hash: string}, data: any, signature?: any) => any} Operation
 * @typedef {object} Algorithm
 * @property {string} family rsa, ec, ed25519, x25519 or secret
 * @property {boolean} [hasHash] whether its keys name a hash
 * @property {(bits: any) => string} [jwkName] given the size of the hash, or else of the key
 * @property {Operation} [sign]
 * @property {Operation} [verify]
 * @property {Operation} [encrypt]
 * @property {Operation} [decrypt]
 * @property {Operation} [wrapKey]
 * @property {Operation} [unwrapKey]
 * @property {Operation} [deriveBits] whose data is the number of bits
 */

/** @param {string} message @returns {never} */
function operationError(message) {
  throw new DOMException(message, "OperationError");
}

/** Copies a parameter that must be a buffer or a view. @param {unknown} value @param {string} name */
function buffer(value, name) {
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return bytesOf(value);
  throw new TypeError(`The ${name} must be an ArrayBuffer, a TypedArray or a DataView`);
}

/** @param {any} hash */
function hashName(hash) {
  if (hash === undefined) throw new TypeError("The algorithm needs a hash");
  const name = `${hash.name ?? hash}`.toUpperCase();
  if (/^SHA-(1|256|384|512)$/.test(name)) return name;
  throw new DOMException(`The hash ${name} is not available in grotto`, "NotSupportedError");
}

/** @param {(parameters: any, hash: string) => object} optionsOf @returns {Partial<Algorithm>} */
const signer = (optionsOf) => ({
  sign: (parameters, key, data) => __host("key.sign", optionsOf(parameters, key.hash), key.bytes, data),
  verify: (parameters, key, data, signature) => __host("key.verify", optionsOf(parameters, key.hash), key.bytes, data, signature),
});

/** @param {(decrypt: boolean) => Operation} run */
const cipher = (run) => ({ encrypt: run(false), decrypt: run(true) });

/** @param {any} parameters @param {string} hash */
function pssOptions({ saltLength }, hash) {
  if (saltLength > 0) return { hash, pss: true, saltLength };
  throw new DOMException("RSA-PSS with no saltLength is not available in grotto", "NotSupportedError");
}

/** @type {Operation} */
const hmac = (_, key, data) => __host("crypto.hmac", key.hash, key.bytes, data);

/** @type {Operation} */
function agree(parameters, key, bits) {
  const other = materials.get(parameters.public);
  if (other?.type !== "public") throw new DOMException("algorithm.public must be a public key", "InvalidAccessError");
  const secret = bytesOf(__host("key.agree", key.bytes, other.bytes));
  const wanted = bits ?? 8 * secret.length;
  if (wanted > 8 * secret.length) operationError("The curve gives fewer bits than were asked for");
  if (wanted % 8 !== 0) secret[wanted >> 3] &= 0xff00 >> (wanted % 8);
  return secret.subarray(0, Math.ceil(wanted / 8));
}

/** @param {string} name @param {(parameters: any) => object} optionsOf @returns {Algorithm} */
const derivation = (name, optionsOf) => ({
  family: "secret",
  deriveBits(parameters, key, bits) {
    if (typeof bits !== "number" || bits % 8 !== 0) operationError("The length must be a multiple of 8");
    const salt = buffer(parameters.salt, "salt").toString("base64");
    return __host(name, { ...optionsOf(parameters), hash: hashName(parameters.hash), salt, bytes: bits / 8 }, key.bytes);
  },
});

/** @param {boolean} decrypt @returns {Operation} */
const gcm = (decrypt) => (parameters, key, data) => {
  const { iv, tagLength = 128, additionalData = new Uint8Array() } = parameters;
  const options = { mode: "gcm", decrypt, iv: buffer(iv, "iv"), tagBytes: tagLength / 8 };
  return runAES(options, key.bytes, data, buffer(additionalData, "additionalData"));
};

/** @param {boolean} decrypt @returns {Operation} */
const cbc = (decrypt) => (parameters, key, data) => {
  const result = runAES({ mode: "cbc", decrypt, iv: buffer(parameters.iv, "iv") }, key.bytes, decrypt ? data : pad(data));
  return decrypt ? (unpad(result) ?? operationError("The key is wrong, or the message was changed")) : result;
};

/** Only the last bits of the counter count, and they wrap round. @type {Operation} */
function ctr({ counter, length }, key, data) {
  const iv = buffer(counter, "counter");
  if (iv.length !== 16 || !(length >= 1 && length <= 128)) operationError("The counter has 16 bytes, and a length");
  const period = 1n << BigInt(length);
  if (BigInt(data.length) > 16n * period) operationError("The counter would repeat");
  const first = BigInt(`0x${iv.toString("hex")}`);
  const beforeWrap = Number(16n * (period - (first % period)));
  const wrapped = Buffer.from((first - (first % period)).toString(16).padStart(32, "0"), "hex");
  return Buffer.concat([
    runAES({ mode: "ctr", iv }, key.bytes, data.subarray(0, beforeWrap)),
    runAES({ mode: "ctr", iv: wrapped }, key.bytes, data.subarray(beforeWrap)),
  ]);
}

/** @param {boolean} decrypt @returns {Operation} */
const oaep = (decrypt) => (parameters, key, data) => {
  const label = buffer(parameters.label ?? new Uint8Array(), "label").toString("base64");
  return __host("key.oaep", { hash: key.hash, label, decrypt }, key.bytes, data);
};

/** @param {boolean} decrypt @returns {Operation} */
const wrap = (decrypt) => (_, key, data) => keyWrap(key.bytes, data, decrypt) ?? operationError("The key is wrong, or the data is no whole key");

const rsa = { family: "rsa", hasHash: true };

/** @type {Record<string, Algorithm>} */
const algorithms = {
  "RSASSA-PKCS1-v1_5": { ...rsa, jwkName: (bits) => `RS${bits}`, ...signer((_, hash) => ({ hash })) },
  "RSA-PSS": { ...rsa, jwkName: (bits) => `PS${bits}`, ...signer(pssOptions) },
  "RSA-OAEP": { ...rsa, jwkName: (bits) => (bits === "1" ? "RSA-OAEP" : `RSA-OAEP-${bits}`), ...cipher(oaep) },
  ECDSA: { family: "ec", ...signer(({ hash }) => ({ hash: hashName(hash) })) },
  ECDH: { family: "ec", deriveBits: agree },
  Ed25519: { family: "ed25519", ...signer(() => ({})) },
  X25519: { family: "x25519", deriveBits: agree },
  "AES-GCM": { family: "secret", jwkName: (bits) => `A${bits}GCM`, ...cipher(gcm) },
  "AES-CBC": { family: "secret", jwkName: (bits) => `A${bits}CBC`, ...cipher(cbc) },
  "AES-CTR": { family: "secret", jwkName: (bits) => `A${bits}CTR`, ...cipher(() => ctr) },
  "AES-KW": { family: "secret", jwkName: (bits) => `A${bits}KW`, wrapKey: wrap(false), unwrapKey: wrap(true) },
  HMAC: {
    ...{ family: "secret", hasHash: true, jwkName: (bits) => `HS${bits}`, sign: hmac },
    verify: (parameters, key, data, signature) => signature.equals(bytesOf(hmac(parameters, key, data))),
  },
  HKDF: derivation("derive.hkdf", ({ info }) => ({ info: buffer(info, "info").toString("base64") })),
  PBKDF2: derivation("derive.pbkdf2", ({ iterations }) => ({ iterations })),
};

module.exports = { algorithms, buffer, hashName };
