// The parts that pages share.

import { path, query } from "./api.js";
import { html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

export const pageSize = 50;

/** @param {number} value */
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 0 });

/** @param {number} milliseconds */
export const duration = (milliseconds) => (milliseconds < 1000 ? `${number(milliseconds)} ms` : `${number(milliseconds / 1000)} s`);

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 2 ** 10) return `${bytes} bytes`;
  return bytes < 2 ** 20 ? `${number(bytes / 2 ** 10)} KiB` : `${number(bytes / 2 ** 20)} MiB`;
}

/** @param {string | number} moment */
export const utc = (moment) => new Date(moment).toISOString().slice(0, 19).replace("T", " ");

/** @param {string} moment */
export const time = (moment) => html("time", { datetime: moment }, utc(moment));

/** @param {Child[]} children */
export const quiet = (...children) => html("p", { class: "quiet" }, children);

/**
 * @param {string} text
 * @param {"good" | "bad" | "caution"} look
 */
export const badge = (text, look) => html("span", { class: `badge ${look}` }, text);

/** @param {string} name */
export const tenantLink = (name) => html("a", { href: path`#/tenants/${name}` }, name);

/**
 * @param {string} text
 * @param {Child[]} beside
 */
export const title = (text, ...beside) => html("div", { class: "row spread" }, html("h1", { tabindex: -1 }, text), beside);

/**
 * @param {string} heading
 * @param {Child[]} children
 */
export const card = (heading, ...children) => html("section", {}, heading && html("h2", {}, heading), children);

/**
 * @param {any[]} items
 * @param {string} whenEmpty
 * @param {[heading: string, cell: (item: any) => Child, look?: "number" | "long"][]} columns
 */
export function table(items, whenEmpty, columns) {
  if (items.length === 0) return quiet(whenEmpty);
  const headings = columns.map(([heading, , look]) => html("th", { scope: "col", class: look }, heading));
  const cellsOf = (/** @type {any} */ item) =>
    columns.map(([heading, cell, look]) => html("td", { class: look, "data-heading": heading }, cell(item)));
  const rows = items.map((item) => html("tr", {}, cellsOf(item)));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows)));
}

/**
 * Returns the links between the pages of a list.
 * @param {string} address
 * @param {Record<string, string>} options Those of the page that is open.
 * @param {string | undefined} next
 */
export function pager(address, options, next) {
  const link = (/** @type {string} */ text, /** @type {string} */ after) => html("a", { href: address + query({ ...options, after }) }, text);
  return (options.after || next) && html("div", { class: "row" }, options.after && link("First page", ""), next && link("Next page", next));
}

/**
 * @param {{text: string, risk?: string, details?: string[]}[] | undefined} lines
 * @param {string} whenEmpty
 */
export function consent(lines, whenEmpty) {
  if (!lines) return quiet(whenEmpty);
  const items = lines.map(({ text, risk, details }) => {
    const warning = risk && html("p", { class: "caution" }, badge("Risky", "caution"), " ", risk);
    return html("li", {}, text, warning, details && html("pre", { class: "quiet" }, details.join("\n")));
  });
  return html("ul", {}, items);
}
