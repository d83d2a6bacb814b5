// The methods of strings, on short and long ones, which are stored in different ways.

const pieces = [
  "a",
  "b",
  "ab",
  "A",
  "Z",
  " ",
  "\n",
  ",",
  "%",
  "1",
  "0",
  "$&",
  "\0",
  "é",
  "ÿ",
  "ß",
  "İ",
  "Σ",
  "\u0301",
  "\u00a0",
  "語",
  "😀",
  "\ud83d",
  "\ude00",
];

function text() {
  const usable = pieces.slice(0, pick([13, 16, pieces.length]));
  let result = "";
  for (let count = pick([0, 1, 2, 5, 20, 20, 900]); count > 0; count--) result += pick(usable);
  return oneIn(4) ? result.slice(below(3), -1) : result;
}

const position = () => pick([0, 1, 2, 3, 17, -1, -3, 1.5, 600, 2 ** 31, -(2 ** 31), Number.NaN, Number.POSITIVE_INFINITY, undefined, null, "2"]);
const needle = () => pick(pieces) + (oneIn(3) ? pick(pieces) : "");
const method = (name, ...makers) => [name, () => makers.slice(0, oneIn(4) ? below(3) : 3).map((make) => make())];

const methods = [
  ...["at", "charAt", "charCodeAt", "codePointAt"].map((name) => method(name, position)),
  ...["slice", "substring", "substr"].map((name) => method(name, position, position)),
  ...["indexOf", "lastIndexOf", "includes", "startsWith", "endsWith"].map((name) => method(name, needle, position)),
  ...["replace", "replaceAll"].map((name) => method(name, needle, needle)),
  ...["padStart", "padEnd"].map((name) => method(name, () => below(40), needle)),
  ...["trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase", "isWellFormed", "toWellFormed"].map((name) => method(name)),
  method("split", needle),
  method("split", needle, position),
  method("concat", text, text),
  method("repeat", () => below(4) - 1),
  method("normalize", () => pick(["NFC", "NFD", "NFKC", "NFKD"])),
];

const uses = [
  (a, b) => [a < b, a === b, `${a}x` === a.concat("x"), a + b, [a, b, a].join(b.slice(0, 2))],
  (a, b) => [new Map([[a + b, 1]]).get([a, b].join("")), new Set([a, b, `語${a}`.slice(1)]).size],
  (a, b) => [{ [a + b]: 1 }[`${a}${b}`], Object.keys({ [a]: 1, [b]: 2 }), Symbol.for(a).description],
  (a) => [Number(a), Number.parseInt(a, 16), Number.parseFloat(`1.5${a}`), [...a].length],
  (a) => [encodeURIComponent(a), decodeURIComponent(encodeURI(a))],
  (a) => [escape(a), unescape(a), new Error(a).message],
  // Two strings that grow from one must not share their ends.
  (a, b) => {
    const stem = `${a}.`;
    const first = `${stem}1`;
    const second = stem + b.slice(0, 3);
    return [`${first}語`, `${first}2`, second, first, stem];
  },
];

globalThis.generate = () => {
  const subject = text();
  if (oneIn(4)) {
    const [other, index] = [text(), below(uses.length)];
    return `${show([subject, other, index])} ${attempt(() => uses[index](subject, other))}`;
  }
  const [name, makeArguments] = pick(methods);
  const values = makeArguments();
  return `${show([subject, name, values])} ${attempt(() => subject[name](...values))}`;
};
