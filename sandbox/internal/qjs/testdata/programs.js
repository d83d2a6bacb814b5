// Programs that use each kind of statement and operator on each kind of value.

const literals = `0 1 2 -1 7 -0 0.5 31 32 2147483647 -2147483648 4294967296 1e21 9007199254740991 NaN Infinity 1n 12345678901234567890n
  null undefined true false "" "a" "1" "length" "x" "語" [] [1,2] [,1] ({}) ({x:1,y:2}) ({0:1}) symbol long point frozen odd proxy bytes`.split(
  /\s+/,
);
const operators = "+ + - * / % << >> >>> & | ^ < <= > >= == != === !== && || ?? instanceof in".split(" ");
const variables = ["a", "b", "c", "d", "p", "q"];
const fields = ["x", "x", "y", "z", "length", "fixed", "watched"];

const setting = `const log = [], symbol = Symbol.for("s"), long = "ab".repeat(300), bytes = new Uint8Array(2);
class Base { x = 1; #hidden = 2; constructor(y) { this.y = y } get watched() { return this.#hidden } set watched(v) { this.#hidden = v }
  static read(o) { return o.#hidden } twice(v) { return [v, v] } }
class Point extends Base { twice(v) { return super.twice(v).length } }
Object.defineProperty(Base.prototype, "fixed", { value: 3 });
Function.prototype.valueOf = () => 4;
const point = new Point(5), frozen = Object.freeze([1, { x: 1 }]), odd = { valueOf() { log.push("valueOf"); return 2 }, toString: () => "x" };
const proxy = new Proxy({}, { get: (_, key) => (typeof key === "string" && key.length < 3 ? key : undefined) });
function* pair(v) { try { log.push(yield v); yield [v] } catch (e) { yield 9 } finally { log.push("closed") } }
function count() { return arguments.length + (new.target ? 1 : 0) }
function swap(m, n) { [m, n] = [n, m]; return m }`;

const target = (depth) => pick([() => pick(variables), () => pick(variables), () => `${pick(variables)}.${pick(fields)}`, () => element(depth)])();
// Engines differ in when they convert the key of an assignment, so a key is never an object.
const element = () => `${pick(variables)}[${pick(["0", "1", "2", '"x"', '"1"', '"y" + ""', "symbol", "-1", "0.5"])}]`;

function expression(depth) {
  if (depth <= 0) return oneIn(2) ? pick(variables) : `(${pick(literals)})`;
  const inner = () => expression(depth - 1 - below(2));
  const binary = () => `(${inner()} ${pick(operators)} ${inner()})`;
  return pick([
    binary,
    binary,
    binary,
    binary,
    () => `(${pick(["-", "+", "!", "~", "typeof", "void"])} ${inner()})`,
    () => `(typeof ${inner()} === "${pick(["function", "undefined", "object"])}")`,
    () => `(${inner()} ? ${inner()} : ${inner()})`,
    () => `(${pick(variables)} ${pick(["=", "=", "+=", "+=", "-=", "|=", "??="])} ${inner()})`,
    () => `(${target(depth)} ${pick(["=", "=", "+="])} ${expression(0)})`,
    () => pick([`(${target(depth)}++)`, `(${target(depth)}--)`, `(++${target(depth)})`]),
    () => `${inner()}${pick([".", "?."])}${pick(fields)}`,
    () => `${inner()}?.[${inner()}]`,
    () => `[${some(3, inner)}]`,
    () => `({ x: ${inner()}, ${pick(fields)}: ${inner()}, f() {} })`,
    () => `\`<\${${inner()}}>\``,
    () => `${pick(["count", "swap", "new Point", "new count", "point.twice", "point['twice']", "Base.read", "Math.max"])}(${some(4, inner)})`,
    () => `((p, ...rest) => ${inner()})(${some(2, inner)})`,
    () => `(function (q = 3) { ${statement(depth - 1)} return typeof this }).call(${inner()})`,
    () => `[...${pick([inner(), `pair(${inner()})`])}].length`,
    () => `new Map([[${inner()}, 1], [${inner()}, 2]]).get(${inner()})`,
    () => pick(["missing", "typeof missing", "late", "(() => { const named = () => 1; return named.name })()"]),
  ])();
}

function statement(depth) {
  const inner = () => (depth <= 0 ? "" : statement(depth - 1));
  const value = () => expression(Math.min(depth, 2));
  return pick([
    () => `log.push(${value()});`,
    () => `log.push(${value()});`,
    () => `${pick(variables)} = ${value()};`,
    () => `${pick(variables)} += ${value()};`,
    () => `${pick(variables)}++;`,
    () => `if (${value()}) { ${inner()} } else { ${inner()} }`,
    () => `for (let i = 0; i < 3; i++) { later.push(() => i); ${inner()} }`,
    () => `for (const p2 of ${pick([`[${value()}, 1]`, `pair(${value()})`, '"a😀"'])}) { log.push(p2); ${inner()} ${pick(["", "break;"])} }`,
    () => `for (const key in { x: 1, y: 2 }) { log.push(key); ${inner()} }`,
    () => `try { ${inner()} ${pick(["", `throw ${value()};`])} } catch (e) { log.push(e); ${inner()} } finally { ${inner()} }`,
    () => `switch (${value()}) { case 1: ${inner()} case "a": log.push(1); break; default: ${inner()} }`,
    () => `({ x: a, y: b = 1 } = Object(${value()}));`,
    () => `{ const g = pair(${value()}); g.next(); log.push(g.${pick(["next", "throw", "return"])}(${value()})); }`,
    () => `if (Array.isArray(${pick(["a", "p"])})) log.push(${pick(["a", "p"])}.${pick(["push(1, 2)", "pop()", 'join("-")'])});`,
    () => `delete ${pick(variables)}.${pick(fields)};`,
  ])();
}

globalThis.generate = () => {
  const body = some(8, () => `try { ${statement(3)} } catch (e) { log.push(e) }`).join(" ");
  const source = `function main(p, q) { ${pick(['"use strict";', ""])} let a = ${pick(literals)}, b = [1]; var c = ${pick(literals)}, d = "s";
    const later = []; ${body} let late; return [log, a, b, c, d, p, q, later.map((f) => f())] }
    return main(${some(3, () => pick(literals))})`;
  return `${show(source)} ${attempt(new Function(setting + source))}`;
};
