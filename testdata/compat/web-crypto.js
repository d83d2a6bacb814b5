import { outcomes } from "./shared/attempts.js";
import { fromNode, keys } from "./shared/keys.js";

const { subtle } = crypto;
const text = Buffer.from("a");
const filled = (size, byte = 7) => new Uint8Array(size).fill(byte);
const hex = async (bytes) => Buffer.from(await bytes).toString("hex");
const sorted = (object) => Object.entries(object).sort();

async function pair(der, algorithm, privateUsages, publicUsages) {
  const privateKey = await subtle.importKey("pkcs8", der, algorithm, true, privateUsages);
  const { d, p, q, dp, dq, qi, key_ops, ...jwk } = await subtle.exportKey("jwk", privateKey);
  return { privateKey, publicKey: await subtle.importKey("jwk", jwk, algorithm, true, publicUsages) };
}

const signing = (der, algorithm, signature) => async () => {
  const { privateKey, publicKey } = await pair(der, algorithm, ["sign"], ["verify"]);
  const own = await subtle.sign(algorithm, privateKey, text);
  return [
    signature ? await subtle.verify(algorithm, publicKey, signature, text) : await hex(own),
    await subtle.verify(algorithm, publicKey, own, text),
    await subtle.verify(algorithm, publicKey, own, filled(1)),
    await hex(subtle.exportKey("spki", publicKey)),
    sorted(publicKey.algorithm),
  ];
};

const aes = (algorithm, size) => async () => {
  const key = await subtle.importKey("raw", filled(size), algorithm.name, true, ["encrypt", "decrypt"]);
  const sealed = await subtle.encrypt(algorithm, key, filled(50, 1));
  return [await hex(sealed), await hex(subtle.decrypt(algorithm, key, sealed)), sorted(await subtle.exportKey("jwk", key))];
};

const agreement = (der, algorithm) => async () => {
  const { privateKey, publicKey } = await pair(der, algorithm, ["deriveBits"], []);
  const secret = subtle.deriveBits({ ...algorithm, public: publicKey }, privateKey, 200);
  return [await hex(secret), await hex(subtle.exportKey("raw", publicKey))];
};

const derivation = (algorithm) => async () => {
  const base = await subtle.importKey("raw", text, algorithm.name, false, ["deriveBits", "deriveKey"]);
  const key = await subtle.deriveKey(algorithm, base, { name: "HMAC", hash: "SHA-256" }, true, ["sign"]);
  return [await hex(subtle.deriveBits(algorithm, base, 800)), await hex(subtle.exportKey("raw", key))];
};

const generation = (algorithm) => async () => {
  const made = await subtle.generateKey(algorithm, false, ["sign", "verify"]);
  const { privateKey = made, publicKey = made } = made;
  const signature = await subtle.sign(algorithm, privateKey, text);
  const isRight = await subtle.verify(algorithm, publicKey, signature, text);
  return [isRight, signature.byteLength, privateKey.type, privateKey.usages, publicKey.extractable, `${privateKey}`];
};

const secret = (name, usages) => subtle.importKey("raw", filled(16), name, false, usages);
const hash = "SHA-256";

export default () =>
  outcomes([
    signing(keys.rsa, { name: "RSASSA-PKCS1-v1_5", hash: "SHA-384" }),
    signing(keys.rsa, { name: "RSA-PSS", hash, saltLength: 32 }, fromNode.pss),
    signing(keys.ec, { name: "ECDSA", namedCurve: "P-256", hash }, fromNode.ec),
    signing(keys.ed25519, { name: "Ed25519" }),
    aes({ name: "AES-GCM", iv: filled(12), additionalData: text }, 32),
    aes({ name: "AES-GCM", iv: filled(16) }, 16),
    aes({ name: "AES-GCM", iv: filled(12), tagLength: 96 }, 24),
    aes({ name: "AES-CBC", iv: filled(16) }, 16),
    aes({ name: "AES-CTR", counter: filled(16), length: 64 }, 16),
    aes({ name: "AES-CTR", counter: filled(16, 255), length: 3 }, 16),
    agreement(keys.ec, { name: "ECDH", namedCurve: "P-256" }),
    agreement(keys.x25519, { name: "X25519" }),
    derivation({ name: "PBKDF2", hash, salt: filled(8), iterations: 1000 }),
    derivation({ name: "HKDF", hash: "SHA-512", salt: filled(0), info: text }),
    generation({ name: "RSASSA-PKCS1-v1_5", hash, modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) }),
    generation({ name: "ECDSA", namedCurve: "P-521", hash }),
    generation({ name: "Ed25519" }),
    generation({ name: "HMAC", hash: "SHA-512" }),
    async () => {
      const algorithm = { name: "RSA-OAEP", hash };
      const { privateKey, publicKey } = await pair(keys.rsa, algorithm, ["decrypt"], ["encrypt"]);
      const own = await subtle.encrypt(algorithm, publicKey, text);
      const opened = [fromNode.oaep, own].map((sealed) => hex(subtle.decrypt(algorithm, privateKey, sealed)));
      return [await Promise.all(opened), sorted(await subtle.exportKey("jwk", privateKey))];
    },
    async () => {
      const wrapper = await secret("AES-KW", ["wrapKey", "unwrapKey"]);
      const key = await subtle.importKey("raw", filled(32, 3), "AES-GCM", true, ["encrypt"]);
      const wrapped = await subtle.wrapKey("raw", key, wrapper, "AES-KW");
      const again = await subtle.unwrapKey("raw", wrapped, wrapper, "AES-KW", "AES-GCM", true, ["decrypt"]);
      return [await hex(wrapped), await hex(subtle.exportKey("raw", again))];
    },
    async () => subtle.decrypt({ name: "AES-GCM", iv: filled(12) }, await secret("AES-GCM", ["decrypt"]), filled(20)),
    async () => subtle.decrypt({ name: "AES-CBC", iv: filled(16) }, await secret("AES-CBC", ["decrypt"]), filled(16)),
    async () => subtle.encrypt({ name: "AES-GCM", iv: filled(12) }, await secret("AES-GCM", ["decrypt"]), text),
    async () => subtle.exportKey("raw", await secret("AES-GCM", ["decrypt"])).catch((error) => error.message),
    () => secret("AES-GCM", ["sign"]),
    () => secret("ROT13", ["sign"]),
    () => subtle.importKey("raw", filled(5), "AES-GCM", true, ["encrypt"]),
    () => subtle.importKey("pkcs8", keys.ec, { name: "ECDSA", namedCurve: "P-384" }, true, ["sign"]),
    () => subtle.importKey("pkcs8", filled(9), "Ed25519", true, ["sign"]),
  ]);
