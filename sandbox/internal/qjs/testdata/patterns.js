// Regular expressions, well formed or not, and each method that takes one.

const letters = [..."aaabbbcABkKsS019_ -,<>\n"];
const rare = ["é", "É", "ÿ", "ß", "\u017f", "\u212a", "σ", "ς", "Σ", "\u2028", "\u00a0", "語", "😀", "\u{10400}", "\u{10428}", "\ud83d", "\ude00"];
const escapes = String.raw`\d \D \w \W \s \S \n \x61 \u0062 \. \cJ \0`.split(" ");
const unicodeEscapes = String.raw`\p{L} \P{L} \p{Lu} \p{Script=Greek} \p{ASCII} \u{1f600} \ud83d\ude00`.split(" ");
const debris = String.raw`( ) [ ] { } {1 {2,1} \ \c \k \k<x> \8 \12 \400 \u12 \x1 \- \a \p \p{Foo} \u{110000} (?<1>) (?x) * ? && -- \q{a}`.split(" ");

function generatePattern(flags, isPlain, peer) {
  const isUnicode = /[uv]/.test(flags);
  const character = () => (!isPlain && oneIn(6) ? pick(rare) : pick(letters));
  const setEscape = () => (isUnicode && !isPlain && oneIn(3) ? pick(unicodeEscapes) : pick(escapes));
  const member = () => pick([() => character().replace("-", "\\-"), setEscape, () => pick(["a-c", "A-Z", "0-9", "b-s", isPlain ? "a-z" : "à-я"])])();
  const operand = (depth) => pick([setEscape, () => pick(["a", "b", "\\q{ab|c|}", "\\q{ab|abc}"]), () => characterClass(depth + 1)])();
  const characterClass = (depth) => {
    const negation = oneIn(3) ? "^" : "";
    // Node 20 does not fold the case of operands, as the standard asks.
    if (!flags.includes("v") || flags.includes("i") || depth > 1 || oneIn(2)) return `[${negation}${member()}${some(2, member).join("")}]`;
    return `[${negation}${[operand(depth), operand(depth), ...some(1, () => operand(depth))].join(pick(["", "--", "&&"]))}]`;
  };

  let groups = 0;
  const names = [];
  const group = (depth) => {
    const opening = pick(["(", "(", "(", "(?:", "(?:", `(?<n${groups}>`]);
    if (opening.includes("<")) names.push(`n${groups}`);
    if (opening !== "(?:") groups++;
    return `${opening}${alternatives(depth + 1)})`;
  };
  const reference = () => (groups === 0 ? "a" : names.length > 0 && oneIn(2) ? `\\k<${pick(names)}>` : `\\${1 + below(groups)}`);
  const quantifier = () => pick(["*", "+", "?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}"]) + (oneIn(3) ? "?" : "");
  const term = (depth) => {
    if (!isPlain && oneIn(60)) return pick(debris);
    if (oneIn(10)) return pick(["^", "$", "\\b", "\\B"]);
    if (depth < 2 && oneIn(12)) return `${pick(["(?=", "(?!", "(?<=", "(?<!"])}${alternatives(depth + 1)})`;
    const atoms = [character, character, character, setEscape, () => ".", () => characterClass(0)];
    const groupsBefore = groups;
    const atom = depth < 2 && oneIn(4) ? group(depth) : oneIn(15) ? reference() : pick(atoms)();
    // The original can keep what an earlier turn of a repeat captured.
    const canRepeat = peer === "node" || groups === groupsBefore;
    return canRepeat && oneIn(2) ? atom + quantifier() : atom;
  };
  const sequence = (depth) => some(3, () => term(depth)).join("");
  const alternatives = (depth) => [sequence(depth), ...(oneIn(3) ? some(2, () => sequence(depth)) : [])].join("|");
  return alternatives(0) + term(0);
}

globalThis.generate = (peer) => {
  // The original errs with the flag v, with i and u together, and with case beyond ASCII.
  const unicode = pick(peer === "node" ? ["", "", "u", "v"] : ["", "", "u"]);
  const others = peer === "original" && unicode ? "dgmsy" : "dgimsy";
  const flags = [...others].filter((flag) => oneIn(flag === "y" || flag === "d" ? 8 : 3)).join("") + unicode;
  const isPlain = peer === "original" && flags.includes("i");
  const source = generatePattern(flags, isPlain, peer);
  const hasRare = !isPlain && oneIn(2);
  // Long runs cross the blocks that are searched at once. They would make nested repeats too slow.
  const longest = /\)[*+{]/.test(source) ? 1 : 20;
  const text = some(9, () => (hasRare && oneIn(4) ? pick(rare) : pick(letters)).repeat(oneIn(8) ? longest : 1)).join("");
  const lastIndex = oneIn(3) ? below(text.length + 2) : 0;
  const replacement = pick(["", "-", "[$&]", "$1$2", "$`$'$$", "$01$10$0$", "$<n0>", "語"]);
  // Node 20 can also start a match between the halves of a pair, if it takes no text there.
  const splitsPairs = unicode && /[\ud800-\udbff][\udc00-\udfff]/.test(text) && /\\B|\(\?<?!|\\[1-9k]/.test(source);
  if (splitsPairs) return "";

  const describe = (match) => match && [[...match], match.index, match.groups, match.indices?.map((pair) => pair), match.indices?.groups];
  const uses = [
    (pattern) => describe(pattern.exec(text)),
    (pattern) => pattern.test(text),
    (pattern) => text.replace(pattern, replacement),
    (pattern) => text.replace(pattern, (...parts) => `<${parts.slice(0, 3)}>`),
    (pattern) => text.split(pattern),
    (pattern) => text.search(pattern),
    (pattern) => text.match(pattern)?.slice(),
    (pattern) => [...text.matchAll(pattern)].map(describe),
  ];
  const results = uses.map((use) =>
    attempt(() => {
      const pattern = new RegExp(source, flags);
      // An own property turns off the short cuts.
      if (lastIndex % 2) pattern.exec = RegExp.prototype.exec;
      pattern.lastIndex = unicode && hasRare ? 0 : lastIndex;
      return [use(pattern), pattern.lastIndex];
    }),
  );
  return `${show([source, flags, text, lastIndex, replacement])} ${results.join(" | ")}`;
};
