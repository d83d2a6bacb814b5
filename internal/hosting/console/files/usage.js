// Plots of usage, for all tenants or for one.

import { api, query } from "./api.js";
import { html, svg } from "./dom.js";
import { row } from "./forms.js";
import { duration, number, quiet, title, utc } from "./parts.js";

const hourMs = 3_600_000;

/** @type {Record<string, {label: string, hours: number, hoursInBar: number}>} */
const periods = {
  day: { label: "24 hours", hours: 24, hoursInBar: 1 },
  week: { label: "7 days", hours: 7 * 24, hoursInBar: 3 },
  month: { label: "30 days", hours: 30 * 24, hoursInBar: 12 },
};

const measures = [
  { key: "calls", label: "Calls", look: "good", format: number },
  { key: "cpu_ms", label: "CPU time", look: "good", format: duration },
  { key: "errors", label: "Errors", look: "bad", format: number },
  { key: "denials", label: "Denials", look: "caution", format: number },
];

/**
 * @param {typeof measures[number]} measure
 * @param {any[]} usage A row for each hour in which anything was used.
 * @param {typeof periods[string]} period
 * @param {number} start
 */
function plot({ key, label, look, format }, usage, period, start) {
  const barMs = period.hoursInBar * hourMs;
  const bars = new Array(period.hours / period.hoursInBar).fill(0);
  for (const hour of usage) {
    // The server's clock may be a little ahead of the browser's.
    bars[Math.min(Math.floor((Date.parse(hour.hour) - start) / barMs), bars.length - 1)] += hour[key];
  }
  const total = bars.reduce((sum, value) => sum + value);
  const peak = Math.max(...bars);
  const startOf = (/** @type {number} */ bar) => `${utc(start + bar * barMs).slice(0, 16)} UTC`;
  const shapes = bars.map((value, bar) => {
    const height = value > 0 ? Math.max(2, (100 * value) / peak) : 0;
    return svg("rect", { x: bar + 0.1, width: 0.8, y: 100 - height, height }, svg("title", {}, `${startOf(bar)}: ${format(value)}`));
  });
  const most = `at most ${format(peak)} in ${period.hoursInBar === 1 ? "an hour" : `${period.hoursInBar} hours`}`;
  const frame = { viewBox: `0 0 ${bars.length} 100`, preserveAspectRatio: "none", class: look, role: "img", "aria-label": `${label}: ${most}` };
  return html(
    "figure",
    {},
    html("figcaption", {}, label, html("strong", {}, format(total))),
    html("p", { class: "peak" }, total > 0 ? most : "none in this period"),
    svg("svg", frame, shapes),
    html("div", { class: "row spread" }, html("span", {}, startOf(0)), html("span", {}, "now")),
  );
}

/**
 * @param {string} address The page that holds the plots.
 * @param {Record<string, string>} options
 * @param {string} [tenant]
 */
export async function usagePlots(address, options, tenant) {
  const period = Object.hasOwn(periods, options.period) ? periods[options.period] : periods.day;
  const start = (Math.floor(Date.now() / hourMs) + 1 - period.hours) * hourMs;
  const { usage } = await api("GET", `usage${query({ by: "hour", tenant, from: new Date(start).toISOString(), limit: 1000 })}`);
  const choices = Object.entries(periods).map(([name, each]) =>
    each === period ? html("strong", {}, each.label) : html("a", { href: address + query({ period: name }) }, each.label),
  );
  const plots = measures.map((measure) => plot(measure, usage, period, start));
  return [row(quiet("Usage in the last"), choices), html("div", { class: "plots" }, plots)];
}

/** @param {Record<string, string>} options */
export async function overviewPage(options) {
  const [plots, { reviews }] = await Promise.all([usagePlots("#/overview", options), api("GET", "reviews?limit=1")]);
  return [title("Overview", reviews.length > 0 && html("a", { href: "#/reviews" }, "Changes are waiting for review")), plots];
}
