// The queue of changes that wait, and one change's page.

import { api, path, query, send } from "./api.js";
import { html } from "./dom.js";
import { agrees, button, field, form, refresh, row } from "./forms.js";
import { badge, card, consent, pager, pageSize, quiet, size, table, tenantLink, time, title } from "./parts.js";

// A package may have thousands of files, so only the first few are open at the start.
const openFiles = 10;

/** @param {Record<string, string>} options */
export async function reviewsPage(options) {
  const { reviews, next } = await api("GET", `reviews${query({ after: options.after, limit: pageSize })}`);
  const list = table(reviews, 'Nothing is waiting. Changes wait here when a policy has "review": true.', [
    ["Package", (review) => html("a", { href: path`#/reviews/${review.id}` }, review.package)],
    ["Tenant", (review) => tenantLink(review.tenant)],
    ["Change", (review) => review.kind],
    ["Version", (review) => review.version],
    ["Waiting since (UTC)", (review) => time(review.requested_at)],
  ]);
  return [title("Reviews"), card("", list, pager("#/reviews", options, next))];
}

/** @param {string} line */
function diffLine(line) {
  if (line.startsWith("+")) return html("ins", {}, line);
  if (line.startsWith("-")) return html("del", {}, line);
  return html("span", { class: line.startsWith("@@") && "quiet" }, line);
}

/** @param {any} file */
function diffOf({ diff, not_shown }) {
  if (not_shown) return quiet(`It is ${not_shown === "binary" ? "binary" : "too large to show"}. Download the archive to read it.`);
  return diff ? html("pre", {}, diff.replaceAll("\r\n", "␍\n").replace(/\n$/, "").split("\n").map(diffLine)) : quiet("It is empty.");
}

/**
 * @param {any} file
 * @param {number} index
 */
function fileChange(file, index) {
  const status = badge(file.status, file.status === "removed" ? "bad" : "good");
  const summary = html("summary", {}, html("code", {}, file.path), " ", status, file.size > 0 && ` ${size(file.size)}`);
  if (index < openFiles) return html("details", { open: true }, summary, diffOf(file));
  const details = html("details", {}, summary);
  details.addEventListener("toggle", () => details.append(diffOf(file)), { once: true });
  return details;
}

/** @param {any} review */
async function download(review) {
  const archive = await (await send("GET", path`reviews/${review.id}/archive`)).blob();
  const link = html("a", { href: URL.createObjectURL(archive), download: `${review.package}.tar.gz` });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** @param {any} review */
function decisionCard(review) {
  const decide = async (/** @type {Record<string, string>} */ { pressed, reason }) => {
    const approve = pressed === "Approve";
    if (!approve && !(await agrees(`Reject ${review.package}?`, "The change is dropped. The version in use goes on running.", "Reject"))) return;
    await api("POST", path`reviews/${review.id}`, { approve, reason });
    refresh(`${approve ? "Approved" : "Rejected"} the ${review.kind} of ${review.package}.`, "#/reviews");
  };
  // Enter in the note presses the first button, so that is the one that asks again.
  const fields = row(field("Note for the tenant", "reason"), button("Reject", "danger"), button("Approve", "primary"));
  const effect = review.adds
    ? "Approval also grants what was asked for with it."
    : "Approval grants nothing new: a wider grant is reviewed by itself.";
  const loss = review.held?.permissions && !review.keeps_grant && quiet("The grant that it has now is not kept.");
  return card("Decision", quiet(effect), loss, form(decide, fields));
}

/**
 * @param {Record<string, string>} _options
 * @param {string} id
 */
export async function reviewPage(_options, id) {
  const review = await api("GET", path`reviews/${id}`);
  const downloader = form(() => download(review), button("Download archive"));
  const unchanged = review.kind === "upload" ? "No file differs." : "This is a grant to the files that are in use.";
  return [
    title(`${review.kind === "upload" ? "Upload of" : "Grant to"} ${review.package} ${review.version ?? ""}`, downloader),
    quiet("From ", tenantLink(review.tenant), " at ", time(review.requested_at), " UTC. ", html("code", {}, review.hash)),
    review.description && html("p", {}, "It describes itself as: ", review.description),
    card("What it could newly do", consent(review.consent, "Nothing: it asks for no more than it holds.")),
    card("Files that differ", review.files.length > 0 ? review.files.map(fileChange) : quiet(unchanged)),
    decisionCard(review),
  ];
}
