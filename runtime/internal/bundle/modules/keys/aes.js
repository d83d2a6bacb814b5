const blockBytes = 16;

/** @param {any} options @param {Uint8Array} key @param {Uint8Array} data @param {Uint8Array} [additional] @returns {any} */
const runAES = (options, key, data, additional) =>
  Buffer.from(__host("cipher.aes", { ...options, iv: options.iv?.toString("base64") }, key, data, additional));

/** Pads as PKCS #7 does. @param {Uint8Array} data */
function pad(data) {
  const size = blockBytes - (data.length % blockBytes);
  return Buffer.concat([data, Buffer.alloc(size, size)]);
}

/** Returns undefined if the padding is wrong. @param {Uint8Array} data */
function unpad(data) {
  const size = data.at(-1) ?? 0;
  const isRight = size >= 1 && size <= blockBytes && data.subarray(-size).every((byte) => byte === size);
  return isRight ? data.subarray(0, -size) : undefined;
}

/**
 * Wraps or unwraps a key, as RFC 3394 says. Returns undefined for data that cannot be.
 * @param {Uint8Array} key @param {Uint8Array} data @param {boolean} decrypt
 */
function keyWrap(key, data, decrypt) {
  const check = Buffer.alloc(8, 0xa6);
  /** @type {any} */
  const whole = Buffer.concat(decrypt ? [data] : [check, data]);
  const count = whole.length / 8 - 1;
  if (!Number.isInteger(count) || count < 2) return undefined;
  const mix = (/** @type {number} */ step) => whole.writeUInt32BE((whole.readUInt32BE(4) ^ step) >>> 0, 4);
  for (let turn = 0; turn < 6 * count; turn++) {
    const step = decrypt ? 6 * count - turn : turn + 1;
    const start = 8 + 8 * ((step - 1) % count);
    if (decrypt) mix(step);
    const halves = [whole.subarray(0, 8), whole.subarray(start, start + 8)];
    const block = runAES({ mode: "ecb", decrypt }, key, Buffer.concat(halves));
    halves[0].set(block.subarray(0, 8));
    halves[1].set(block.subarray(8));
    if (!decrypt) mix(step);
  }
  if (!decrypt) return whole;
  return whole.subarray(0, 8).equals(check) ? whole.subarray(8) : undefined;
}

module.exports = { blockBytes, runAES, pad, unpad, keyWrap };
