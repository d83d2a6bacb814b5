/** Old code calls it on an object of its own, so this is not a class. @this {any} */
function StringDecoder(encoding = "utf8") {
  this.encoding = encoding;
  const label = { utf8: "utf-8", utf16le: "utf-16le", ucs2: "utf-16le" }[encoding.toLowerCase().replace("-", "")];
  if (label) this.decoder = new TextDecoder(label, { ignoreBOM: true });
}

/** @this {any} @param {any} chunk */
StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === "string") return chunk;
  if (this.decoder) return this.decoder.decode(chunk, { stream: true });
  if (!this.encoding.startsWith("base64")) return Buffer.from(chunk).toString(this.encoding);
  // Base64 spells three bytes at a time.
  const bytes = Buffer.concat([this.kept ?? Buffer.alloc(0), chunk]);
  const whole = bytes.length - (bytes.length % 3);
  this.kept = bytes.subarray(whole);
  return bytes.toString(this.encoding, 0, whole);
};

/** @this {any} @param {any} [chunk] */
StringDecoder.prototype.end = function (chunk = "") {
  const text = this.write(chunk) + (this.decoder?.decode() ?? this.kept?.toString(this.encoding) ?? "");
  this.kept = undefined;
  return text;
};

module.exports = { StringDecoder };
