// A tenant's tokens.

import { api, path } from "./api.js";
import { html } from "./dom.js";
import { agrees, button, checkbox, field, form, refresh, row, showToken } from "./forms.js";
import { badge, card, table, time } from "./parts.js";

const scopes = ["call", "manage", "audit"];
const secondsInDay = 24 * 60 * 60;

/** @param {any} token */
function expiry({ expires_at }) {
  if (!expires_at) return "never";
  return Date.parse(expires_at) < Date.now() ? badge("expired", "bad") : time(expires_at);
}

/** @param {string} tenant */
export async function tokensCard(tenant) {
  const route = path`tenants/${tenant}/tokens`;
  const { tokens } = await api("GET", route);

  const add = async (/** @type {Record<string, string>} */ values) => {
    const expires_in = values.days ? Number(values.days) * secondsInDay : undefined;
    const made = await api("POST", route, { label: values.label, scopes: scopes.filter((scope) => values[scope]), expires_in });
    await showToken(`A new token for ${tenant}`, made.token);
    refresh(`Made the token ${made.id}.`);
  };
  const revoke = async (/** @type {any} */ token) => {
    if (!(await agrees(`Revoke ${token.label ?? token.id}?`, "Whatever uses this token stops working at once.", "Revoke"))) return;
    await api("DELETE", route + path`/${token.id}`);
    refresh(`Revoked the token ${token.id}.`);
  };
  const list = table(tokens, "It has no tokens, so nothing can use it.", [
    ["Id", (token) => html("code", {}, token.id)],
    ["Label", (token) => token.label],
    ["Scopes", (token) => token.scopes.join(", ")],
    ["Expires (UTC)", expiry],
    ["Last used (UTC)", (token) => (token.last_used_at ? time(token.last_used_at) : "never")],
    ["Action", (token) => form(() => revoke(token), row(button("Revoke", "danger")))],
  ]);
  const fields = [
    field("New token's label", "label"),
    field("Days until it expires", "days", { type: "number", min: 1, placeholder: "never" }),
    scopes.map((scope) => checkbox(scope, scope, scope === "call")),
  ];
  return card("Tokens", list, form(add, row(fields, button("Make token", "primary"))));
}
