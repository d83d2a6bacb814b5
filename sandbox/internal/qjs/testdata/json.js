// JSON.stringify of values, and JSON.parse of the text, whole or damaged.

const pieces = [
  "a",
  "key",
  "0",
  "12",
  "4294967294",
  "__proto__",
  '"',
  "\\",
  "/",
  "\n",
  "\u0001",
  "\u007f",
  "é",
  "語",
  "😀",
  "\ud83d",
  "x".repeat(40),
];
const text = () => some(oneIn(30) ? 80 : 2, () => pick(pieces)).join("");
const numbers = [0, -0, 1, -17, 2 ** 31, 0.1, -12.625, 1e21, 1e-7, 123456789.12345678, Number.NaN, Number.POSITIVE_INFINITY];
const unusual = [
  () => undefined,
  () => () => 1,
  () => new Date(0),
  () => ({ toJSON: () => 1 }),
  () => Object.assign(Object.create(null), { a: 1, [Symbol("s")]: 2 }),
  () => Object.defineProperties({}, { hidden: { value: 1 }, got: { get: () => 2, enumerable: true } }),
  () => Object.assign([1], { length: 3 }),
  () => Object("boxed"),
  () => 1n,
  () => {
    const cycle = [];
    cycle.push({ cycle });
    return cycle;
  },
];

function value(depth) {
  if (oneIn(25)) return pick(unusual)();
  if (depth === 0) return pick([text, text, () => pick(numbers), () => below(1e6) / 10 ** below(9), () => pick([true, false, null])])();
  const inner = () => value(below(depth));
  return oneIn(2) ? some(4, inner) : Object.fromEntries(some(5, () => [text(), inner()]));
}

const debris = [...'{}[],:"\\-+.e0 \t\n\u00a0\0', "\\u12", "\\u00E9", "\\/", "1e5", "00", "tru", '"a":1,'];

globalThis.generate = () => {
  const [original, indent] = [value(below(4)), pick([undefined, undefined, 0, 2, 11, -1, "\t", "語".repeat(12)])];
  let written = "";
  const writing = attempt(() => {
    written = JSON.stringify(original, null, indent) ?? "";
    return written;
  });
  const place = below(written.length + 1);
  const damaged = written.slice(0, place) + pick(debris) + written.slice(place + below(2));
  return [writing, attempt(() => JSON.parse(written)), show(damaged), attempt(() => JSON.parse(damaged))].join(" | ");
};
