// The parts around a run's events: the marker of a switch or retry, the footer, what was done with its work, and delegated tasks.

import { path, post } from "../api.js";
import { backendTag } from "../choices.js";
import { button } from "../ui/button.js";
import { costOfRuns } from "../ui/cost.js";
import { h } from "../ui/dom.js";
import { count, duration, plural, tokens, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";
import { notice, withCodeSpans } from "../ui/notice.js";
import { badge, statusLabel, statusMark, verdictBadges } from "../ui/status.js";
import { openCheckpoint, takeoverBadge } from "./checkpoint.js";
import { failureCard } from "./failure.js";
import { requestCard } from "./request.js";

/** Whether runMarker has something to say of how a run began. @param {Run} run */
export const hasMarker = (run) => Boolean(run.checkpoint || run.lead || run.retry_of || run.after || run.rivals);

/** @param {Run} run @param {{backend: string, host?: string}} from What worked before it. The backend is empty if that is unknown. */
export function runMarker(run, from) {
	const reason = run.lead && h("p", "hint", run.title);
	if (!run.checkpoint) return h("div", "marker", h("div", "rule", h("span", "pill", ...beginning(run))), reason);
	const switched = from.backend && (from.backend !== run.backend || from.host !== run.host);
	return h("div", "marker", h("div", "rule",
		Object.assign(button("pill", () => openCheckpoint(run),
			switched ? backendTag(from.backend, from.host) : "Briefed", icon("right"), h("span", "unseen", " to "), backendTag(run.backend, run.host),
			run.mode && run.mode !== "continue" && badge(run.mode, "accent"), takeoverBadge(run)), { title: "Open the checkpoint" })), reason);
}

/** @param {Run} run A run that has a marker, but no checkpoint. */
function beginning({ id, lead, retry_of: retried, after, rivals }) {
	if (lead) return ["Another attempt"];
	if (retried) return ["Retried"];
	return [
		after && h("span", "", "Builds on ", ...taskLinks(after)),
		rivals && h("a", { href: path`#/compare/${id}` }, `One of ${rivals.length} backends on this request`),
	];
}

/** @param {string[]} ids */
const taskLinks = (ids) => ids.flatMap((id, i) => [i > 0 && ", ", h("a", { href: path`#/task/${id}` }, id)]);

/** @param {Action} action */
export function actionMarker({ kind, at, files = 0, branch, commits = [], detail }) {
	const [shape, words] = {
		apply: ["check", `Applied the changes to ${plural(files, "file")}`],
		land: ["branch", commits.length > 0 ? `Landed ${plural(commits.length, "commit")} on ${branch}` : `Already on ${branch}`],
		resolve: ["alert", `Asked the agent to make the work land on ${branch}`],
		discard: ["trash", "Discarded the worktree"],
	}[kind] ?? ["circle", kind]; // a later release may have stored other kinds
	return h("div", "marker", h("div", "rule", h("span", { className: "pill", title: when(at) }, icon(shape), words, commits.length > 0 && h("code", "", commits.at(-1)?.slice(0, 10)))),
		detail && h("p", "hint", ...withCodeSpans(detail)));
}

/** @param {Run} run @param {string[]} errors What its harness reported at the end. */
export function runFooter(run, errors) {
	if (run.unsent) {
		return h("div", "ending interrupted unsent", h("div", { className: "facts", role: "status" }, h("span", "state", statusMark(run.status, false), "Not sent"),
			run.can_resend && button("small", () => post(path`runs/${run.id}/resend`), "Send again")));
	}
	const used = tokens(run.usage);
	const facts = [
		run.model, run.access, run.ended_at && duration(run.started_at, run.ended_at), used > 0 && `${count(used)} tokens`, costOfRuns([run]),
	].map((fact) => fact && h("span", "", fact));
	return h("div", `ending ${run.status}`, failureCard(run, errors), h("div", { className: "facts", role: "status", title: `${run.id}, ${when(run.started_at)}` },
		h("span", "state", statusMark(run.status, false), state(run)), backendTag(run.backend, run.host), ...verdictBadges(run), ...facts,
		run.changed_files.length > 0 && h("span", { title: run.changed_files.join("\n") }, `${plural(run.changed_files.length, "file")} changed`),
		run.status === "queued" && button("quiet small", () => post(path`runs/${run.id}/cancel`), "Withdraw")));
}

/** Says that a run's host cannot be reached. @param {Run} run */
export function hostNotice({ host, host_error: error, host_seen_at: heard }) {
	return notice(`${host} cannot be reached: ${error}${heard ? `\nThis is how the task stood at ${when(heard)}. It may have gone on since.` : ""}`, "warn");
}

/** @param {Run} run */
function state(run) {
	if (run.status === "waiting" && run.waiting_until) return `Waiting for its quota until ${when(run.waiting_until)}`;
	if (run.status === "queued" && run.waiting_for) return h("span", "", "Queued after ", ...taskLinks(run.waiting_for));
	return statusLabel(run.status);
}

/** @param {Run} run A run of another task. */
export function delegatedCard(run) {
	const kind = (run.review_of && "Review") || (run.beside && "Side task") || "Delegated";
	return h("div", "card delegated",
		h("a", { className: "line", href: path`#/task/${run.task}` }, icon("branch"), h("span", "", kind),
			backendTag(run.backend, run.host), h("strong", "what", run.title), statusMark(run.status, Boolean(run.pending))),
		run.pending && requestCard(run, run.pending), failureCard(run), run.answer && markdownView(run.answer));
}
