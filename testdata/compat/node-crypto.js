import crypto from "node:crypto";
import jwt from "jsonwebtoken";
import { outcomes } from "./shared/attempts.js";
import { keys } from "./shared/keys.js";

const keyOf = (name) => crypto.createPrivateKey({ key: keys[name], format: "der", type: "pkcs8" });

const cipher = (name, ivBytes) => () => {
  const [key, iv] = [Buffer.alloc(32, 1), Buffer.alloc(ivBytes, 2)];
  const sealer = crypto.createCipheriv(name, key, iv);
  const pieces = ["one é", "a second piece, of more than one block", "3"];
  const sealed = pieces.map((piece) => sealer.update(piece, "utf8", "base64")).join("") + sealer.final("base64");
  const opener = crypto.createDecipheriv(name, key, iv);
  if (name.endsWith("gcm")) opener.setAuthTag(sealer.getAuthTag());
  return [sealed, opener.update(sealed, "base64", "utf8") + opener.final("utf8")];
};

const token = (name, algorithm) => () => {
  const signed = jwt.sign({ a: 1 }, keyOf(name).export({ type: "pkcs8", format: "pem" }), { algorithm, noTimestamp: true });
  return [algorithm === "RS256" && signed, jwt.verify(signed, crypto.createPublicKey(keyOf(name)))];
};

export default () =>
  outcomes([
    cipher("aes-256-gcm", 12),
    cipher("aes-256-gcm", 16),
    cipher("aes-256-cbc", 16),
    cipher("aes-256-ctr", 16),
    cipher("aes-256-ecb", 0),
    cipher("aes-128-cbc", 16),
    token("rsa", "RS256"),
    token("rsa", "PS384"),
    token("ec", "ES256"),
    () => jwt.sign("a", "secret"),
    () => [keyOf("rsa").export({ type: "pkcs1", format: "pem" }), keyOf("ec").export({ type: "sec1", format: "pem" })],
    () => crypto.createPublicKey(keyOf("ed25519")).export({ type: "spki", format: "pem" }),
    () => crypto.sign(null, Buffer.from("a"), keyOf("ed25519")),
    () => crypto.privateDecrypt(keyOf("rsa"), crypto.publicEncrypt(keyOf("rsa"), Buffer.from("a"))),
    () => crypto.diffieHellman({ privateKey: keyOf("x25519"), publicKey: crypto.createPublicKey(keyOf("x25519")) }),
    () => crypto.generateKeyPairSync("ec", { namedCurve: "secp384r1" }).publicKey.asymmetricKeyDetails,
    () => [crypto.pbkdf2Sync("a", "b", 3, 40, "sha1"), Buffer.from(crypto.hkdfSync("sha256", "a", "b", "c", 40))],
    () => crypto.getHashes().includes("sha3-256") && crypto.createHash("sha3-256").update("a").digest("hex"),
  ]);
