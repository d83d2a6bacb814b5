// Building elements. Tenants wrote most of what is shown, so a string only ever becomes a text node.

/** @typedef {Node | string | false | undefined | Child[]} Child */

// These characters are invisible, or reorder the text around them. A line break and a tab are let through.
const hiddenCharacters = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** @param {string} text */
const reveal = (text) => text.replace(hiddenCharacters, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

/**
 * @param {Element} parent
 * @param {Child} child
 */
export function append(parent, child) {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child) parent.append(typeof child === "string" ? reveal(child) : child);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number | boolean | undefined>} attributes One that is false or undefined is left out.
 * @param {Child} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  append(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Parameters<typeof fill>[1]} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Parameters<typeof fill>[1]} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
