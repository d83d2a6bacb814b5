// The members of node:crypto that work with keys. Most packages only hash, and do without them.

const bytesOf = require("../bytes.js");
const { unavailable, withCallback } = require("../errors.js");
const Cipher = require("../keys/cipher.js");
const { KeyObject, privateKey, publicKey, secretOf, generateKeyPairSync } = require("../keys/key-object.js");

const constants = {
  ...{ RSA_PKCS1_PADDING: 1, RSA_PKCS1_OAEP_PADDING: 4, RSA_PKCS1_PSS_PADDING: 6 },
  ...{ RSA_PSS_SALTLEN_DIGEST: -1, RSA_PSS_SALTLEN_MAX_SIGN: -2, RSA_PSS_SALTLEN_AUTO: -2 },
};

/** @param {string | null} hash @param {any} key which may hold options */
function signOptions(hash, { padding, saltLength = constants.RSA_PSS_SALTLEN_AUTO, dsaEncoding }) {
  if (saltLength === 0) throw unavailable("RSA-PSS with no salt");
  return {
    hash: hash ?? "sha256",
    pss: padding === constants.RSA_PKCS1_PSS_PADDING,
    // The host's number for the longest salt is 0.
    saltLength: saltLength === constants.RSA_PSS_SALTLEN_AUTO ? 0 : saltLength,
    der: dsaEncoding !== "ieee-p1363",
  };
}

/** @param {string | null} hash @param {unknown} data @param {unknown} key */
const sign = (hash, data, key) => Buffer.from(__host("key.sign", signOptions(hash, key), privateKey(key).bytes, bytesOf(data)));

/** @param {string | null} hash @param {unknown} data @param {unknown} key @param {unknown} signature */
const verify = (hash, data, key, signature) => __host("key.verify", signOptions(hash, key), publicKey(key).bytes, bytesOf(data), bytesOf(signature));

/** Serves both createSign and createVerify. */
class Signer {
  #hash;
  /** @type {Uint8Array[]} */
  #chunks = [];

  /** @param {string} hash */
  constructor(hash) {
    this.#hash = hash;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#chunks.push(bytesOf(data, encoding));
    return this;
  }

  write = this.update;

  /** @param {unknown} [data] @param {string} [encoding] */
  end(data = "", encoding = undefined) {
    return this.update(data, encoding);
  }

  /** @param {unknown} key @param {string} [encoding] */
  sign(key, encoding) {
    const signature = sign(this.#hash, Buffer.concat(this.#chunks), key);
    return encoding && encoding !== "buffer" ? signature.toString(encoding) : signature;
  }

  /** @param {unknown} key @param {unknown} signature @param {string} [encoding] */
  verify(key, signature, encoding) {
    return verify(this.#hash, Buffer.concat(this.#chunks), key, bytesOf(signature, encoding));
  }
}

/** @param {boolean} decrypt @returns {(key: any, data: unknown) => unknown} */
const oaep = (decrypt) => (key, data) => {
  const { padding = constants.RSA_PKCS1_OAEP_PADDING, oaepHash = "sha1", oaepLabel = "" } = key;
  if (padding !== constants.RSA_PKCS1_OAEP_PADDING) throw unavailable("RSA encryption with a padding other than OAEP");
  const options = { hash: oaepHash, label: bytesOf(oaepLabel).toString("base64"), decrypt };
  return Buffer.from(__host("key.oaep", options, (decrypt ? privateKey : publicKey)(key).bytes, bytesOf(data)));
};

/** @param {unknown} data */
const base64 = (data) => bytesOf(data).toString("base64");

/** @type {(...args: any[]) => unknown} */
const pbkdf2Sync = (password, salt, iterations, bytes, hash) =>
  Buffer.from(__host("derive.pbkdf2", { hash, salt: base64(salt), iterations, bytes }, bytesOf(password)));

/** @type {(...args: any[]) => unknown} */
const hkdfSync = (hash, key, salt, info, bytes) => __host("derive.hkdf", { hash, salt: base64(salt), info: base64(info), bytes }, secretOf(key));

/** @param {(...args: any[]) => unknown} work @returns {typeof work} */
const withOptionalCallback =
  (work) =>
  (...args) =>
    typeof args.at(-1) === "function" ? withCallback(work)(...args) : work(...args);

/** @param {any[]} args the type, perhaps options, and a callback that takes each key apart */
function generateKeyPair(...args) {
  const done = args.pop();
  /** @param {unknown} error @param {any} pair */
  const spread = (error, pair) => done(error, pair?.publicKey, pair?.privateKey);
  withCallback(generateKeyPairSync)(...args, spread);
}
/** @param {string} type @param {object} [options] */
const promiseKeyPair = async (type, options) => generateKeyPairSync(type, options);
Reflect.set(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), promiseKeyPair);

/** @type {Record<string, (...args: any[]) => unknown>} */
const functions = {
  ...{ generateKeyPair, generateKeyPairSync, pbkdf2Sync, hkdfSync },
  createSecretKey: (key, encoding) => new KeyObject({ type: "secret", bytes: bytesOf(key, encoding) }),
  createPrivateKey: (key) => new KeyObject(privateKey(key)),
  createPublicKey: (key) => new KeyObject(publicKey(key)),
  createSign: (hash) => new Signer(hash),
  createVerify: (hash) => new Signer(hash),
  createCipheriv: (name, key, iv, options) => new Cipher(false, name, key, iv, options),
  createDecipheriv: (name, key, iv, options) => new Cipher(true, name, key, iv, options),
  getCiphers: () => [128, 192, 256].flatMap((bits) => ["cbc", "ctr", "ecb", "gcm"].map((mode) => `aes-${bits}-${mode}`)),
  diffieHellman: (keys) => Buffer.from(__host("key.agree", privateKey(keys.privateKey).bytes, publicKey(keys.publicKey).bytes)),
  sign: withOptionalCallback(sign),
  verify: withOptionalCallback(verify),
  publicEncrypt: oaep(false),
  privateDecrypt: oaep(true),
  pbkdf2: withCallback(pbkdf2Sync),
  hkdf: withCallback(hkdfSync),
};

__extras.members["node:crypto"] = { ...functions, KeyObject, constants };
