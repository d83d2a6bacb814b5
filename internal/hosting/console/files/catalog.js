// The catalog, and one offer's page.

import { api, path, query } from "./api.js";
import { html } from "./dom.js";
import { agrees, button, field, form, refresh, row } from "./forms.js";
import { card, consent, number, pager, pageSize, quiet, size, table, time, title } from "./parts.js";

/** @param {import("./forms.js").Values} values */
async function publish(values) {
  const name = values.name.trim();
  const isOffered = await api("GET", path`catalog/${name}`).catch(() => false);
  const consequence = "Tenants that have it move to this version at once, unless it asks for more.";
  if (isOffered && !(await agrees(`Replace ${name}?`, consequence, "Replace"))) return;
  await api("PUT", path`catalog/${name}`, values.archive);
  refresh(`Published ${name}.`, path`#/catalog/${name}`);
}

/** @param {Record<string, string>} options */
export async function catalogPage(options) {
  const { catalog, next } = await api("GET", `catalog${query({ after: options.after, limit: pageSize })}`);
  const list = table(catalog, "The catalog is empty. Any tenant may install what you publish here.", [
    ["Package", (offer) => html("a", { href: path`#/catalog/${offer.name}` }, offer.name)],
    ["Version", (offer) => offer.version],
    ["Description", (offer) => offer.description, "long"],
    ["Size", (offer) => size(offer.size), "number"],
    ["Published (UTC)", (offer) => time(offer.published_at)],
  ]);
  const fields = [field("Name", "name", { required: true }), field("Its files, as a .tar.gz", "archive", { type: "file", required: true })];
  return [
    title("Catalog"),
    card("", list, pager("#/catalog", options, next)),
    card("Publish or update a package", form(publish, row(fields, button("Publish", "primary")))),
  ];
}

/**
 * @param {Record<string, string>} _options
 * @param {string} name
 */
export async function offerPage(_options, name) {
  const offer = await api("GET", path`catalog/${name}`);
  const withdraw = async () => {
    if (!(await agrees(`Withdraw ${name}?`, "It is removed from the catalog, and from every tenant that has installed it.", "Withdraw"))) return;
    await api("DELETE", path`catalog/${name}`);
    refresh(`Withdrew ${name}.`, "#/catalog");
  };
  const counts = [`On this version: ${number(offer.installs)}`, `On an earlier one, until they accept this: ${number(offer.waiting)}`];
  return [
    title(`${offer.name} ${offer.version ?? ""}`, form(withdraw, button("Withdraw", "danger"))),
    quiet("Published at ", time(offer.published_at), " UTC. ", html("code", {}, offer.hash)),
    offer.description && html("p", {}, offer.description),
    card("What it asks to do", consent(offer.consent, "Nothing.")),
    card("Tenants", ...counts.map((count) => html("p", {}, count))),
  ];
}
