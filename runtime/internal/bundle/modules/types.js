/** @param {string} tag */
const tagged = (tag) => (/** @type {unknown} */ value) => Object.prototype.toString.call(value) === `[object ${tag}]`;

const tags = `Date RegExp Map Set WeakMap WeakSet Promise ArrayBuffer SharedArrayBuffer DataView AsyncFunction
  GeneratorFunction Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float32Array
  Float64Array BigInt64Array BigUint64Array`;

module.exports = {
  ...Object.fromEntries(tags.split(/\s+/).map((tag) => [`is${tag}`, tagged(tag)])),
  // A script cannot tell a proxy from its target.
  isProxy: () => false,
  isKeyObject: tagged("KeyObject"),
  isCryptoKey: tagged("CryptoKey"),
  isAnyArrayBuffer: tagged("ArrayBuffer"),
  isNativeError: tagged("Error"),
  isArrayBufferView: ArrayBuffer.isView,
  isTypedArray: (/** @type {unknown} */ value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
};
