// The ciphers of node:crypto.

const bytesOf = require("../bytes.js");
const { coded, refuse, unavailable } = require("../errors.js");
const { StringDecoder } = require("../string_decoder.js");
const { blockBytes, runAES, pad, unpad } = require("./aes.js");
const { secretOf } = require("./key-object.js");

class Cipher {
  #mode;
  #key;
  #iv;
  #decrypt;
  #tagBytes;
  #hasPadding = true;
  /** For GCM, all the input. For CBC and ECB, the input that does not yet fill a block. @type {Uint8Array[]} */
  #kept = [];
  #offset = 0;
  /** @type {Uint8Array[]} */
  #additional = [];
  /** @type {any} */
  #tag;
  /** @type {any} */
  #decoder;

  /** @param {boolean} decrypt @param {string} name @param {unknown} key @param {unknown} iv @param {any} [options] */
  constructor(decrypt, name, key, iv, options) {
    const parts = /^aes-?(128|192|256)(?:-(gcm|cbc|ctr|ecb))?$/.exec(name.toLowerCase());
    if (!parts) throw unavailable(`The cipher ${name}`);
    this.#decrypt = decrypt;
    this.#mode = parts[2] ?? "cbc";
    this.#key = secretOf(key);
    this.#iv = bytesOf(iv ?? "");
    this.#tagBytes = options?.authTagLength ?? blockBytes;
    if (8 * this.#key.length !== Number(parts[1])) {
      throw coded("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length", RangeError);
    }
    if (this.#iv.length !== ({ gcm: this.#iv.length || 1, ecb: 0 }[this.#mode] ?? blockBytes)) {
      throw coded("ERR_CRYPTO_INVALID_IV", "Invalid initialization vector", TypeError);
    }
  }

  setAutoPadding(hasPadding = true) {
    this.#hasPadding = hasPadding;
    return this;
  }

  /** @param {unknown} data */
  setAAD(data) {
    this.#additional.push(bytesOf(data));
    return this;
  }

  /** @param {unknown} tag @param {string} [encoding] */
  setAuthTag(tag, encoding) {
    this.#tag = bytesOf(tag, encoding);
    return this;
  }

  getAuthTag() {
    if (!this.#tag) throw coded("ERR_CRYPTO_INVALID_STATE", "Invalid state for operation getAuthTag");
    return this.#tag;
  }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const bytes = bytesOf(data, inputEncoding);
    if (this.#mode !== "ctr") this.#kept.push(bytes);
    if (this.#mode === "gcm" || this.#mode === "ctr") {
      const options = { mode: this.#mode === "gcm" ? "gcm-stream" : "ctr", iv: this.#iv, offset: this.#offset };
      this.#offset += bytes.length;
      return this.#spell(runAES(options, this.#key, bytes), outputEncoding, "write");
    }
    const waiting = Buffer.concat(this.#kept);
    // The last block of a padded message is for final to decrypt.
    const available = Math.max(0, waiting.length - (this.#decrypt && this.#hasPadding ? 1 : 0));
    const ready = available - (available % blockBytes);
    this.#kept = [waiting.subarray(ready)];
    return this.#spell(this.#runBlocks(waiting.subarray(0, ready)), outputEncoding, "write");
  }

  /** @param {string} [outputEncoding] */
  final(outputEncoding) {
    const kept = Buffer.concat(this.#kept.splice(0));
    if (this.#mode === "gcm") this.#authenticate(kept);
    if (this.#mode === "gcm" || this.#mode === "ctr") return this.#spell(Buffer.alloc(0), outputEncoding, "end");
    let last = this.#runBlocks(this.#hasPadding && !this.#decrypt ? pad(kept) : kept);
    if (this.#hasPadding && this.#decrypt) last = unpad(last);
    if (!last) throw coded("ERR_OSSL_BAD_DECRYPT", "bad decrypt");
    return this.#spell(last, outputEncoding, "end");
  }

  /** @param {Uint8Array} input */
  #runBlocks(input) {
    const output = runAES({ mode: this.#mode, decrypt: this.#decrypt, iv: this.#iv }, this.#key, input);
    if (input.length > 0) this.#iv = bytesOf((this.#decrypt ? input : output).subarray(-blockBytes));
    return output;
  }

  /** Makes or checks the tag of a whole message. @param {Uint8Array} input */
  #authenticate(input) {
    const additional = Buffer.concat(this.#additional);
    const options = { mode: "gcm", decrypt: this.#decrypt, iv: this.#iv, tagBytes: this.#tag?.length ?? this.#tagBytes };
    if (!this.#decrypt) {
      this.#tag = runAES(options, this.#key, input, additional).subarray(input.length);
      return;
    }
    try {
      runAES(options, this.#key, Buffer.concat([input, this.getAuthTag()]), additional);
    } catch (cause) {
      throw new Error("Unsupported state or unable to authenticate data", { cause });
    }
  }

  /** @param {Uint8Array} bytes @param {string | undefined} encoding @param {"write" | "end"} step */
  #spell(bytes, encoding, step) {
    if (!encoding || encoding === "buffer") return bytes;
    this.#decoder ??= Reflect.construct(StringDecoder, [encoding]);
    return this.#decoder[step](bytes);
  }
}

refuse(Cipher.prototype, "node:crypto.Cipher.prototype", "end on once pipe read write");

module.exports = Cipher;
