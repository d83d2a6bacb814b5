// The audit log of all tenants.

import { api, query } from "./api.js";
import { html } from "./dom.js";
import { checkbox, field, filters } from "./forms.js";
import { badge, card, duration, pager, pageSize, table, tenantLink, time, title } from "./parts.js";

/** @param {any} record */
const chainOf = (record) => [...(record.callers ?? []), record.plugin ?? record.package].filter(Boolean).join(" › ");

/** @param {any} record */
function details(record) {
  const facts = [
    record.origin && `${record.method} ${record.origin}${record.path ?? ""}`,
    record.status && `status ${record.status}`,
    record.secret && `secret ${record.secret}`,
    record.target,
    record.detail,
    record.reason,
    record.error,
    record.cpu_ms && `${duration(record.cpu_ms)} of CPU`,
    record.count && `${record.count} more records`,
    record.actor && `by ${record.actor}`,
  ];
  const summary = facts.filter(Boolean).join(" · ") || "The whole record";
  return html("details", {}, html("summary", {}, summary), html("pre", {}, JSON.stringify(record, null, 2)));
}

/** @param {Record<string, string>} options */
export async function auditPage(options) {
  const { tenant, plugin, denied, changes, after } = options;
  const finder = filters(
    "#/audit",
    "Filter",
    field("Tenant", "tenant", { value: tenant }),
    field("Plugin, of that tenant", "plugin", { value: plugin }),
    checkbox("Denied only", "denied", Boolean(denied)),
    checkbox("Changes only", "changes", Boolean(changes)),
  );
  const wanted = query({ tenant: tenant?.trim(), plugin: plugin?.trim(), denied, changes, after, order: "newest", limit: pageSize });
  // A mistyped filter must leave the form in place, to be corrected.
  const { records, next, problem } = await api("GET", `audit${wanted}`).catch((error) => ({ problem: error.message }));
  if (problem) return [title("Audit log"), card("", finder, html("p", { class: "problem", role: "alert" }, problem))];

  const list = table(records, "No record matches.", [
    ["Time (UTC)", (record) => time(record.time)],
    ["Tenant", (record) => record.tenant && tenantLink(record.tenant)],
    ["Event", (record) => record.action ?? record.event],
    ["Decision", (record) => badge(record.decision, record.decision === "denied" ? "bad" : "good")],
    ["Plugin", chainOf],
    ["Details", details, "long"],
  ]);
  return [title("Audit log"), card("", finder, list, pager("#/audit", options, next))];
}
