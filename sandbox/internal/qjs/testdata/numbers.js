// The writing, reading and rounding of numbers. Functions such as Math.sin are left out: their last digit is free.

const special = [0, -0, 0.5, 1.5, 2.5, -2.5, 1.005, 0.49999999999999994, 1e21, 1e-7, 2 ** 31, -(2 ** 31), 2 ** 32, 2 ** 53, 5e-324, 1 / 0, 0 / 0];
const fromBits = () => new Float64Array(new Uint32Array([below(2 ** 32), below(2 ** 32)]).buffer)[0];
const number = () =>
  pick([() => pick(special), () => below(2000) - 1000, () => (below(2e6) - 1e6) / 10 ** below(7), () => below(2 ** 32) * below(2 ** 24), fromBits])();
const parts = ["0", "1", "9", "12345678901234567890", ".", ".", "e", "E-", "e+3", "-", "+", " ", "\n", "0x", "0b", "0o", "f", "_", "Infinity", "n"];
const numeral = () => some(5, () => pick(parts)).join("");
const big = () => BigInt(Math.trunc(below(2 ** 32) - 2 ** 31)) ** BigInt(below(5));

const width = () => pick([below(140), 31, 32, 64]);

const uses = {
  text: (x) => [String(x), Number(String(x)), Number.isSafeInteger(x) && x.toString(2 + below(35))],
  toFixed: (x) => x.toFixed(pick([0, 1, 2, 5, 20, 100, 101])),
  toPrecision: (x) => x.toPrecision(pick([0, 1, 2, 5, 17, 21, 100])),
  toExponential: (x) => x.toExponential(pick([undefined, 0, 1, 5, 20])),
  rounding: (x) => ["round", "floor", "ceil", "trunc", "sign", "abs", "fround", "clz32", "sqrt"].map((name) => Math[name](x)),
  arithmetic: (x, y) => [x + y, x - y, x * y, x / y, x % y, -x, Math.min(x, y), Math.max(x, y), x < y, x === y],
  bits: (x, y) => [x | y, x & y, x ^ y, x << y, x >> y, x >>> y, ~x, Math.imul(x, y)],
  typed: (x) => [Int8Array, Uint8ClampedArray, Uint16Array, Int32Array, Uint32Array, Float32Array].map((kind) => kind.of(x)[0]),
  keys: (x, y) => [new Set([x, y, x + 0, y * 1, Number(`${x}`)]).size, Object.keys({ [x]: 1, [y]: 1 }), [y].includes(x)],
  toBigInt: (x) => [BigInt(x), Number(BigInt(x) + 1n)],
};
const readers = [Number, Number.parseFloat, (text) => Number.parseInt(text.slice(0, 10), pick([undefined, 2, 10, 16, 36])), BigInt];
const bigUses = [
  (x, y) => [x + y, x - y, x * y, x & y, x | y, x ^ y, -x, ~x, x < y, Number(x), new Set([x, y, x + y - y]).size],
  (x, y) => [x / y, x % y],
  (x) => [x << 33n, x >> 33n, x.toString(2 + below(35)), BigInt.asIntN(width(), x)],
  // The original errs in these two, for negative numbers.
  (x, y, peer) => peer === "node" && [Number(x), Number(y), number(), -0.5].map((z) => [x < z, x <= z, z < x]),
  (x, _, peer) => peer === "node" && [BigInt.asUintN(width(), x), BigInt.asUintN(width(), -x)],
  (x, y) => [BigInt64Array.of(x)[0], BigUint64Array.of(y)[0], x > 0.5, `${x}`, BigInt(`${y}`)],
];

globalThis.generate = (peer) => {
  if (oneIn(5)) {
    const [text, reader] = [numeral(), below(readers.length)];
    return `${show([text, reader])} ${attempt(() => readers[reader](text))}`;
  }
  if (oneIn(4)) {
    const [x, y, use] = [big(), big(), below(bigUses.length)];
    return `${show([x, y, use])} ${attempt(() => bigUses[use](x, y, peer))}`;
  }
  const [x, y, name] = [number(), number(), pick(Object.keys(uses))];
  return `${show([x, y, name])} ${attempt(() => uses[name](x, y))}`;
};
