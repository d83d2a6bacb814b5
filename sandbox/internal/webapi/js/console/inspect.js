import { stackOf } from "../stack.js";

// Shows values as Node's util.inspect does, without colours or columns.

/** The method by which an object shows itself. */
export const custom = Symbol.for("nodejs.util.inspect.custom");

const maxItems = 100;

/**
 * @typedef {{depth?: number | null, breakLength?: number}} Options
 * @typedef {{depth: number, breakLength: number, parents: object[], cyclic: Set<object>, deepest: number}} Walk
 */

/** @param {unknown} value @param {Options} [options] @returns {string} */
export function inspect(value, options) {
  const { depth = 2, breakLength = 80 } = options ?? {};
  return show(value, { depth: depth ?? Infinity, breakLength, parents: [], cyclic: new Set(), deepest: 0 });
}

/** @param {string} text */
function quote(text) {
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"');
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

/** @param {any} value @param {Walk} walk @returns {string} */
function show(value, walk) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);

  const level = walk.parents.length;
  if (typeof value[custom] === "function" && value.constructor?.prototype !== value) {
    const depth = walk.depth - level;
    const shown = value[custom](depth, { depth, breakLength: walk.breakLength, stylize: String }, inspect);
    if (shown !== value) return typeof shown === "string" ? shown : show(shown, walk);
  }
  if (walk.parents.includes(value)) return `[Circular *${[...walk.cyclic.add(value)].indexOf(value) + 1}]`;

  const name = Object.getPrototypeOf(value) ? value.constructor?.name || "Object" : "[Object: null prototype]";
  const label = atom(value, name);
  const keys = shownKeys(value);
  if (label && keys.length === 0) return label;
  if (level > walk.depth) return Object.keys(value).length || value.size ? `[${name}]` : isList(value) ? "[]" : "{}";

  walk.parents.push(value);
  walk.deepest = level;
  const entries = [...items(value, walk), ...keys.map((key) => property(value, key, walk))];
  walk.parents.pop();

  const reference = walk.cyclic.has(value) ? `<ref *${[...walk.cyclic].indexOf(value) + 1}> ` : "";
  const open = reference + (label ? `${label} ` : prefix(value, name)) + (isList(value) ? "[" : "{");
  return layOut(open, entries, isList(value) ? "]" : "}", walk);
}

/** @param {any} value */
const isList = (value) => Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));

/** Returns the text of an object that is not shown by its properties alone. @param {any} value @param {string} name */
function atom(value, name) {
  if (typeof value === "function") {
    if (Function.prototype.toString.call(value).startsWith("class")) return `[class ${value.name || "(anonymous)"}]`;
    return value.name ? `[${name}: ${value.name}]` : `[${name} (anonymous)]`;
  }
  if (value instanceof Error) {
    const stack = stackOf(value);
    return stack.includes("\n    at ") ? stack : `[${stack}]`;
  }
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return `${value}`;
  if (value instanceof Number || value instanceof Boolean) return `[${name}: ${value}]`;
  if (value instanceof ArrayBuffer) return `${name} { byteLength: ${value.byteLength} }`;
  return "";
}

/** @param {any} value @param {string} name */
function prefix(value, name) {
  if (name === "Object" || name === "Array") return "";
  if (isList(value)) return `${name}(${value.length}) `;
  return value instanceof Map || value instanceof Set ? `${name}(${value.size}) ` : `${name} `;
}

/** @param {any} value */
function shownKeys(value) {
  // Listing the keys of a long array would cost more than all the rest.
  if (isList(value) && value.length > maxItems) return [];
  return Reflect.ownKeys(value).filter((key) => {
    if (isList(value) && /^\d+$/.test(String(key))) return false;
    if (value instanceof Error && (key === "cause" || key === "errors")) return true;
    return Object.prototype.propertyIsEnumerable.call(value, key);
  });
}

/** @param {any} value @param {Walk} walk */
function items(value, walk) {
  if (!isList(value) && !(value instanceof Map) && !(value instanceof Set)) return [];
  const shown = [];
  for (const item of value) {
    if (shown.length === maxItems) {
      const more = (value.length ?? value.size) - maxItems;
      return [...shown, `... ${more} more item${more > 1 ? "s" : ""}`];
    }
    shown.push(value instanceof Map ? `${show(item[0], walk)} => ${show(item[1], walk)}` : show(item, walk));
  }
  return shown;
}

/** @param {object} object @param {string | symbol} key @param {Walk} walk */
function property(object, key, walk) {
  const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(object, key) ?? {};
  const accessor = [get && "Getter", set && "Setter"].filter(Boolean).join("/");
  let name = String(key);
  if (typeof key === "symbol" || !enumerable) name = `[${name}]`;
  else if (!/^[A-Za-z_]\w*$/.test(name)) name = quote(name);
  return `${name}: ${accessor ? `[${accessor}]` : show(value, walk)}`;
}

/** Uses one line for what is short and at most three levels deep. @param {string} open @param {string[]} entries @param {string} close @param {Walk} walk */
function layOut(open, entries, close, walk) {
  if (entries.length === 0) return open + close;
  const level = walk.parents.length;
  const line = `${open} ${entries.join(", ")} ${close}`;
  const fits = line.length + 2 * level + 9 <= walk.breakLength && !line.includes("\n");
  if (fits && walk.deepest - level < 3) return line;
  return `${open}\n  ${entries.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}

/** Shows an object whose state is private by its class and that state. @param {object} object @param {object} state @param {Options} [options] */
export const inspectAs = (object, state, options) => `${object.constructor.name} ${inspect(state, options)}`;
