// What the generators of cases share. Each generator is a script that follows this one, and sets globalThis.generate.

{
  let state = 0;

  /** Returns a whole number from 0 up to, but not including, count. */
  globalThis.below = (count) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x45d9f3b);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) % count;
  };
  globalThis.oneIn = (count) => below(count) === 0;
  globalThis.pick = (choices) => choices[below(choices.length)];
  globalThis.some = (most, make) => Array.from({ length: below(most + 1) }, make);

  const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

  /** Describes a value in ASCII, by all that a program could tell it by. */
  globalThis.show = (value, depth = 0) => {
    if (typeof value === "string") {
      let text = "";
      for (let i = 0; i < value.length; i++) text += value[i] >= " " && value[i] <= "~" ? value[i] : escapeUnit(value[i]);
      return `"${text}"`;
    }
    if (typeof value === "function") return "function";
    if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : `${String(value)}${typeof value === "bigint" ? "n" : ""}`;
    if (value instanceof Error) return value.name;
    if (depth > 4) return "...";
    const members = Object.keys(value).map((key) => `${show(key)}:${show(value[key], depth + 1)}`);
    return `${Array.isArray(value) ? value.length : ""}{${members}}`;
  };

  /** Describes the result of some work, or the kind of error that it throws. */
  globalThis.attempt = (work) => {
    try {
      return show(work());
    } catch (error) {
      return `throws ${show(error)}`;
    }
  };

  /** Returns a line for each of some seeds. The peer is "node" or "original", whose own faults a generator avoids. */
  globalThis.describeCases = (first, count, peer) =>
    Array.from({ length: count }, (_, i) => {
      state = Math.imul(first + i, 0x9e3779b1);
      return `${first + i} ${generate(peer)}`;
    }).join("\n");
}
