// The list of tenants, and one tenant's page.

import { api, path, query } from "./api.js";
import { html } from "./dom.js";
import { agrees, button, field, filters, form, refresh, row, showToken } from "./forms.js";
import { badge, card, duration, number, pager, pageSize, quiet, size, table, tenantLink, title } from "./parts.js";
import { tokensCard } from "./tokens.js";
import { usagePlots } from "./usage.js";

const limitLabels = {
  concurrency: "Requests at once",
  rate: "Requests a second",
  cpu_ms_per_minute: "CPU ms a minute",
  storage_mib: "Storage MiB",
};

/** @param {any} tenant */
const status = (tenant) => (tenant.suspended ? badge("suspended", "bad") : badge("active", "good"));

/** @param {Record<string, string>} values */
async function addTenant({ name }) {
  const made = await api("POST", "tenants", { name: name.trim() });
  await showToken(`The first token of ${made.name}`, made.token);
  refresh(`Made ${made.name}.`, path`#/tenants/${made.name}`);
}

/** @param {Record<string, string>} options */
export async function tenantsPage(options) {
  const { search, after } = options;
  const { tenants, next } = await api("GET", `tenants${query({ search, after, limit: pageSize })}`);
  /** @type {Parameters<typeof table>[2]} */
  const limits = Object.entries(limitLabels).map(([key, label]) => [label, (tenant) => number(tenant.limits[key]), "number"]);
  const list = table(tenants, search ? "No tenant's name holds that text." : "There are no tenants yet.", [
    ["Name", (tenant) => tenantLink(tenant.name)],
    ["Status", status],
    ["Calls", (tenant) => number(tenant.calls), "number"],
    ["CPU time", (tenant) => duration(tenant.cpu_ms), "number"],
    ...limits,
  ]);
  const finder = filters("#/tenants", "Search", field("Part of a name", "search", { type: "search", value: search }));
  const maker = form(addTenant, row(field("New tenant's name", "name", { required: true }), button("Make tenant", "primary")));
  return [title("Tenants"), card("", html("div", { class: "row spread" }, finder, maker), list, pager("#/tenants", options, next))];
}

/** @param {any} tenant */
function limitsCard(tenant) {
  const save = async (/** @type {Record<string, string>} */ values) => {
    const limits = Object.fromEntries(Object.keys(limitLabels).map((key) => [key, Number(values[key])]));
    await api("PATCH", path`tenants/${tenant.name}`, { limits });
    refresh("Saved the limits.");
  };
  const fields = Object.entries(limitLabels).map(([key, label]) =>
    field(label, key, { type: "number", min: 1, required: true, value: tenant.limits[key] }),
  );
  return card("Limits", form(save, row(fields, button("Save limits", "primary"))), quiet(`It stores ${size(tenant.stored_bytes)}.`));
}

/** @param {any} tenant */
function policyCard(tenant) {
  const save = async (/** @type {Record<string, string>} */ values) => {
    await api("PATCH", path`tenants/${tenant.name}`, { policy: JSON.parse(values.policy.trim() || "{}") });
    refresh("Saved the policy.");
  };
  const editor = html("textarea", { name: "policy", rows: 5, spellcheck: "false" });
  editor.value = JSON.stringify(tenant.policy ?? {}, null, 2);
  const label = 'Policy, in JSON. It holds as well as the server\'s. With {"review": true}, uploads and wider grants wait for you.';
  return card("Policy", form(save, html("label", {}, label, editor), row(button("Save policy", "primary"))));
}

/** @param {any} tenant */
function stopCard({ name, suspended }) {
  const route = path`tenants/${name}`;
  const toggle = async () => {
    if (!suspended && !(await agrees(`Suspend ${name}?`, "All of its requests are refused until you resume it.", "Suspend"))) return;
    await api("PATCH", route, { suspended: !suspended });
    refresh(`${suspended ? "Resumed" : "Suspended"} ${name}.`);
  };
  const remove = async () => {
    const consequence = "Its tokens, packages, secrets and audit records are deleted for good. Its usage is kept.";
    if (!(await agrees(`Delete ${name}?`, consequence, "Delete"))) return;
    await api("DELETE", route);
    refresh(`Deleted ${name}.`, "#/tenants");
  };
  const buttons = [form(toggle, button(suspended ? "Resume tenant" : "Suspend tenant")), form(remove, button("Delete tenant", "danger"))];
  return card("Suspend or delete", row(buttons));
}

/**
 * @param {Record<string, string>} options
 * @param {string} name
 */
export async function tenantPage(options, name) {
  const [tenant, plots, tokens] = await Promise.all([
    api("GET", path`tenants/${name}`),
    usagePlots(path`#/tenants/${name}`, options, name),
    tokensCard(name),
  ]);
  const auditLink = html("a", { href: `#/audit${query({ tenant: name })}` }, "Its audit log");
  return [title(tenant.name, row(status(tenant), auditLink)), plots, limitsCard(tenant), tokens, policyCard(tenant), stopCard(tenant)];
}
