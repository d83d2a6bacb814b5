// What Web Crypto and node:crypto know of a key. The host keeps none, so each use passes it the key's bytes.

/**
 * @typedef {object} Material
 * @property {"secret" | "public" | "private"} type
 * @property {any} bytes a secret itself, or else the key as SPKI or PKCS #8
 * @property {any} [spki] the public key
 * @property {string} [family] rsa, ec, ed25519 or x25519
 * @property {string} [curve]
 * @property {number} [bits]
 * @property {number} [exponent]
 */

/** The material of each CryptoKey and KeyObject. @type {WeakMap<object, Material>} */
const materials = new WeakMap();

/** @param {any} described the host's description @returns {Material} */
function fromHost({ type, spki, pkcs8, ...details }) {
  const bytes = Buffer.from(pkcs8 ?? spki, "base64");
  return { ...details, type: pkcs8 ? "private" : "public", family: type, bytes, spki: Buffer.from(spki, "base64") };
}

/** @param {string} format @param {unknown} data @param {string} [curve] */
const importKey = (format, data, curve) => fromHost(__host("key.import", format, data, curve));

/** @param {string | undefined} curve @param {number} [bits] @param {number} [exponent] */
const generateKey = (curve, bits, exponent) => fromHost(__host("key.generate", curve, bits, exponent));

/** @param {Material} material @returns {Material} */
const publicPart = (material) => ({ ...material, type: "public", bytes: material.spki });

/** @param {Material} material */
const toJWK = ({ type, bytes }) => (type === "secret" ? { kty: "oct", k: bytes.toString("base64url") } : __host("key.export", "jwk", bytes));

module.exports = { materials, importKey, generateKey, publicPart, toJWK };
