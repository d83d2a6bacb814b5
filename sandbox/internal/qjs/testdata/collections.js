// Sequences of steps on an array, a Map and a Set.

const shared = [{}, [], Symbol.for("s"), () => 1];
const long = "ab".repeat(520);
const plain = [0, -0, 1, 2, -1, 1.5, 2 ** 31, 2 ** 40, 0 / 0, "", "a", "1", "é", "語", null, undefined, true, 1n, 2n ** 70n];
// The last four are equal to others, but are stored in another way.
const value = () =>
  pick([
    () => pick(plain),
    () => pick(plain),
    () => below(40),
    () => pick(shared),
    () => pick([long.slice(2), long.slice(0, -2), "語é".slice(1), 0.5 + 0.5]),
  ])();
const index = () => pick([0, 1, 2, 5, -1, -2, 20, 1.5, undefined]);
const byText = (a, b) => show(a).length - show(b).length;

const arraySteps = [
  (a) => a.push(...some(3, value)),
  (a) => a.push(`${below(9)}`, "語"),
  (a) => a.pop(),
  (a) => a.shift(),
  (a) => a.unshift(value()),
  (a) => a.join(pick(["", "-", "語", undefined])),
  (a) => a.splice(index(), index(), ...some(2, value)),
  (a) => [a.slice(index(), index()), a.concat([value()], value()), a.flat(), a.at(index())],
  (a, wanted = value()) => [a.indexOf(wanted), a.lastIndexOf(wanted), a.includes(wanted, index())],
  (a) => [a.toSorted(byText), a.toReversed(), [...a.entries()].length],
  (a) => Reflect.set(a, "length", below(8)),
  (a) => Reflect.set(a, a.length + below(2), value()),
  (a) => Reflect.deleteProperty(a, below(4)),
  (a) => oneIn(6) && pick([Object.freeze, Object.seal, Object.preventExtensions])(a).length,
];

const keyedSteps = [
  (map, set, key = value()) => [map.set(key, below(9)).size, set.add(key).size],
  (map, set) => some(60, value).map((key) => map.set(key, 1).size + set.add(key).size).length,
  (map, set, key = value()) => [map.get(key), map.has(key), set.has(key)],
  (map, set, key = value()) => [map.delete(key), set.delete(key)],
  (map) => oneIn(5) && map.clear(),
  // An iterator must see what changes under it.
  (map, set) => {
    const keys = set.values();
    const first = keys.next().value;
    set.delete(first);
    set.add(value());
    return [map.get(first), [...keys].length];
  },
];

globalThis.generate = () => {
  const [array, map, set] = [some(3, () => pick(["a", "b", "é"])), new Map(), new Set()];
  const step = oneIn(2) ? () => pick(arraySteps)(array) : () => pick(keyedSteps)(map, set);
  // An engine that throws part-way through a step may leave a locked array in its own state.
  const results = [];
  for (let count = below(14); count > 0; count--) {
    results.push(attempt(step));
    if (results.at(-1).startsWith("throws")) return results.join(" | ");
  }
  return `${results.join(" | ")} ${show([array, [...map], [...set]])}`.replaceAll(long.slice(2), "long");
};
