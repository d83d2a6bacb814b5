// Forms, dialogs, and what follows a change.

import { query } from "./api.js";
import { append, html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {Record<string, any>} Values */

/**
 * Shows a page afresh, with a notice of what was done.
 * @param {string} notice
 * @param {string} [address] The page's fragment. The default is the page that is open.
 */
export function refresh(notice, address = location.hash) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new CustomEvent("refresh", { detail: notice }));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Parameters<typeof html>[1]} [attributes]
 */
export const field = (label, name, attributes) => html("label", {}, label, html("input", { name, autocomplete: "off", ...attributes }));

/**
 * @param {string} label
 * @param {string} name
 * @param {boolean} checked
 */
export const checkbox = (label, name, checked) =>
  html("label", { class: "check" }, html("input", { type: "checkbox", name, value: "true", checked }), label);

/** @param {Child[]} children */
export const row = (...children) => html("div", { class: "row" }, children);

/**
 * @param {string} label
 * @param {"primary" | "danger"} [look]
 */
export const button = (label, look) => html("button", { class: look, name: "pressed", value: label }, label);

/**
 * Returns a form. If its action fails, the form says why and keeps what was typed.
 * @param {(values: Values) => unknown} act
 * @param {Child[]} children
 */
export function form(act, ...children) {
  const problem = html("p", { class: "problem", role: "alert" });
  const element = html("form", {}, children, problem);
  let isBusy = false;
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    // A disabled button would lose the keyboard's focus.
    event.submitter?.setAttribute("aria-disabled", "true");
    problem.replaceChildren();
    try {
      await act(Object.fromEntries(new FormData(element, event.submitter)));
    } catch (/** @type {any} */ error) {
      append(problem, error.message);
    }
    isBusy = false;
    event.submitter?.removeAttribute("aria-disabled");
  });
  return element;
}

/**
 * Returns a form that opens a page with its values as the query.
 * @param {string} address
 * @param {string} label
 * @param {Child[]} fields
 */
export const filters = (address, label, ...fields) =>
  form((values) => refresh("", address + query({ ...values, pressed: "" })), row(fields, button(label)));

/**
 * Opens a dialog, and resolves to the label of the button that closed it, or "" for Escape.
 * @param {string} title
 * @param {Child} content
 * @param {HTMLButtonElement[]} buttons The first has the focus.
 * @returns {Promise<string>}
 */
function dialog(title, content, buttons) {
  buttons[0].autofocus = true;
  const element = html("dialog", { "aria-labelledby": "dialog-title" }, html("h2", { id: "dialog-title" }, title), content, row(buttons));
  for (const each of buttons) each.addEventListener("click", () => element.close(each.value));
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue);
    });
  });
}

/**
 * Asks before something is destroyed, and resolves to whether the operator agreed.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 */
export const agrees = async (question, consequence, verb) =>
  (await dialog(question, html("p", {}, consequence), [button("Cancel"), button(verb, "danger")])) === verb;

/**
 * @param {string} title
 * @param {string} token
 */
export function showToken(title, token) {
  const text = field("Token", "token", { readonly: true, value: token });
  text.addEventListener("focusin", () => text.querySelector("input")?.select());
  return dialog(title, [html("p", {}, "Copy it now. It is not shown again."), text], [button("Done", "primary")]);
}
