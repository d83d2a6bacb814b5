import * as jose from "jose";
import { outcomes } from "./shared/attempts.js";
import { keys } from "./shared/keys.js";

const pem = (der) => `-----BEGIN PRIVATE KEY-----\n${der.toString("base64")}\n-----END PRIVATE KEY-----`;

async function pair(name, alg) {
  const privateKey = await jose.importPKCS8(pem(keys[name]), alg, { extractable: true });
  const { d, p, q, dp, dq, qi, ...jwk } = await jose.exportJWK(privateKey);
  return { privateKey, publicKey: await jose.importJWK(jwk, alg), jwk };
}

const signed = (name, alg) => async () => {
  const { privateKey, jwk } = await pair(name, alg);
  const token = await new jose.SignJWT({ a: 1 }).setProtectedHeader({ alg }).sign(privateKey);
  const { payload } = await jose.jwtVerify(token, jose.createLocalJWKSet({ keys: [jwk] }));
  return [payload, await jose.calculateJwkThumbprint(jwk), /^(RS|Ed)/.test(alg) && token];
};

const sealed = (name, alg, enc) => async () => {
  const secret = new Uint8Array(32);
  const { privateKey, publicKey } = name ? await pair(name, alg) : { privateKey: secret, publicKey: secret };
  const token = await new jose.EncryptJWT({ a: 1 }).setProtectedHeader({ alg, enc }).encrypt(publicKey);
  return (await jose.jwtDecrypt(token, privateKey, { keyManagementAlgorithms: [alg] })).payload;
};

export default () =>
  outcomes([
    signed("rsa", "RS256"),
    signed("rsa", "PS512"),
    signed("ec", "ES256"),
    signed("ed25519", "EdDSA"),
    sealed("rsa", "RSA-OAEP-256", "A256GCM"),
    sealed("ec", "ECDH-ES+A128KW", "A128CBC-HS256"),
    sealed("x25519", "ECDH-ES", "A128GCM"),
    sealed("", "dir", "A256GCM"),
    sealed("", "PBES2-HS256+A128KW", "A256GCM"),
    async () => (await jose.exportSPKI((await jose.generateKeyPair("ES384")).publicKey)).length,
    () => jose.jwtVerify("eyJhbGciOiJIUzI1NiJ9.e30.AAAA", new Uint8Array(32)).catch((error) => error.code),
  ]);
