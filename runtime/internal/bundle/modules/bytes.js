/**
 * Returns a copy of a string's, a buffer's or a view's bytes.
 * @param {any} data @param {string} [encoding] @returns {any}
 */
module.exports = function bytesOf(data, encoding) {
  if (data instanceof ArrayBuffer) return Buffer.from(data.slice(0));
  if (!ArrayBuffer.isView(data)) return Buffer.from(data, encoding);
  return Buffer.from(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
};
