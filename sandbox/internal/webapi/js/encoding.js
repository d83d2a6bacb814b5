import { concat, dropBOM, toBytes, toText, viewOf } from "./bytes.js";
import { DOMException } from "./errors.js";

export class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return toBytes(`${text}`);
  }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    // A code unit takes at least a byte; one more keeps a last surrogate pair whole.
    const bytes = toBytes(text.slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    const fitted = bytes.subarray(0, written);
    target.set(fitted);
    return { read: written === bytes.length ? text.length : toText(fitted).length, written };
  }
}

export class TextDecoder {
  /** @type {string} */
  #encoding;
  #fatal;
  #ignoreBOM;
  /** The start of a character whose end is in the next chunk. @type {Uint8Array | undefined} */
  #pending;
  #atStart = true;

  /** @param {TextDecoderOptions} [options] */
  constructor(label = "utf-8", options = undefined) {
    this.#encoding = label === "utf-8" ? label : __host("text.encoding", `${label}`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {unknown} input @param {TextDecodeOptions} [options] @returns {string} */
  decode(input = new Uint8Array(), options = undefined) {
    const bytes = this.#pending ? concat([this.#pending, viewOf(input)]) : viewOf(input);
    const mayHaveBOM = this.#atStart && !this.#ignoreBOM && this.#encoding.startsWith("utf-");
    const stream = Boolean(options?.stream);
    this.#pending = undefined;
    if (!stream) this.#atStart = true;

    let text = __host("text.decode", bytes, this.#encoding, this.#fatal, stream);
    if (stream) {
      const used = text[1];
      text = text[0];
      if (used < bytes.length) this.#pending = bytes.slice(used);
      if (used > 0) this.#atStart = false;
    }
    return mayHaveBOM ? dropBOM(text) : text;
  }
}

/** @param {string} text */
export function btoa(text) {
  if (/[\u0100-\uffff]/.test(text)) throw new DOMException("Invalid character", "InvalidCharacterError");
  return toText(toBytes(`${text}`, "latin1"), "base64");
}

/** @param {string} text */
export function atob(text) {
  const padded = `${text}`.replace(/[\t\n\f\r ]/g, "");
  const hasPadding = padded.length % 4 === 0 && padded.endsWith("=");
  const digits = hasPadding ? padded.slice(0, padded.endsWith("==") ? -2 : -1) : padded;
  if (digits.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(digits)) {
    throw new DOMException("The string to be decoded is not correctly encoded.", "InvalidCharacterError");
  }
  return toText(toBytes(padded, "base64"), "latin1");
}
