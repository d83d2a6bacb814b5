// Shows the page that the URL's fragment names: #/SECTION, or #/SECTION/NAME, and perhaps a query.

import { api, isSignedIn, signIn, signOut } from "./api.js";
import { auditPage } from "./audit.js";
import { catalogPage, offerPage } from "./catalog.js";
import { append, html } from "./dom.js";
import { button, field, form, refresh } from "./forms.js";
import { quiet, title } from "./parts.js";
import { reviewPage, reviewsPage } from "./reviews.js";
import { tenantPage, tenantsPage } from "./tenants.js";
import { overviewPage } from "./usage.js";

/** @typedef {(options: Record<string, string>, name: string) => Promise<import("./dom.js").Child>} Page */

/** @type {Map<string, {whole: Page, one?: Page}>} */
const sections = new Map([
  ["overview", { whole: overviewPage }],
  ["tenants", { whole: tenantsPage, one: tenantPage }],
  ["reviews", { whole: reviewsPage, one: reviewPage }],
  ["catalog", { whole: catalogPage, one: offerPage }],
  ["audit", { whole: auditPage }],
]);

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

function signInPage() {
  const enter = async (/** @type {Record<string, string>} */ { token }) => {
    // A header cannot hold other characters, and fetch would blame the network.
    if (/[^ -~]/.test(token)) throw new Error("That has a character that no token has. Copy it again.");
    signIn(token.trim());
    await api("GET", "tenants?limit=1");
    refresh("");
  };
  const token = field("Admin token", "token", { type: "password", required: true, autocomplete: "current-password" });
  const help = quiet("It is the value of GROTTO_ADMIN_TOKEN on the server. This tab keeps it until you close it.");
  return html("section", { class: "narrow" }, title("Sign in"), form(enter, token, button("Sign in", "primary")), help);
}

function addressed() {
  const url = new URL(location.hash.slice(1), location.origin);
  const [, section, name] = url.pathname.split("/");
  return { section: section || "overview", name, options: Object.fromEntries(url.searchParams) };
}

async function buildPage() {
  try {
    const { section, name, options } = addressed();
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.getAttribute("href") === `#/${section}` ? "page" : null;
    }
    const page = sections.get(section)?.[name ? "one" : "whole"];
    return page ? await page(options, decodeURIComponent(name)) : title("There is no such page");
  } catch (/** @type {any} */ error) {
    return [title("This page cannot be shown"), html("p", { class: "problem", role: "alert" }, error.message)];
  }
}

let latest = 0;

/** @param {string} notice */
async function show(notice) {
  const turn = ++latest;
  const main = find("main");
  main.ariaBusy = "true";
  const content = isSignedIn() && (await buildPage());
  if (turn !== latest) return;

  // Building the page may have found that the token is no longer good.
  find("nav").hidden = !isSignedIn();
  main.replaceChildren();
  append(main, isSignedIn() ? content : signInPage());
  main.ariaBusy = null;
  find("#notice").replaceChildren();
  append(find("#notice"), notice);
  document.title = `${find("h1").textContent} · grotto`;
  find(isSignedIn() ? "h1" : "input").focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", () => show(""));
addEventListener("refresh", (event) => show(/** @type {CustomEvent<string>} */ (event).detail));
find("#sign-out").addEventListener("click", () => {
  signOut();
  show("Signed out.");
});
show("");
