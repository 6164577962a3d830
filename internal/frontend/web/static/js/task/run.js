// The parts around a run's events: the marker of a switch or retry, the footer, what was done with its work, and delegated tasks.

import { path, post } from "../api.js";
import { backendTag } from "../choices.js";
import { button } from "../ui/button.js";
import { costOfRuns } from "../ui/cost.js";
import { h } from "../ui/dom.js";
import { count, duration, plural, tokens, when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";
import { withCodeSpans } from "../ui/notice.js";
import { badge, statusMark } from "../ui/status.js";
import { openCheckpoint, takeoverBadge } from "./checkpoint.js";
import { failureCard } from "./failure.js";
import { requestCard } from "./request.js";

/** @param {Run} run @param {string} from The backend that worked before it, if that is known. */
export function runMarker(run, from) {
	const reason = run.lead && h("p", "hint", run.title);
	if (!run.checkpoint) return h("div", "marker", h("div", "rule", h("span", "pill", "Another attempt")), reason);
	const switched = from && from !== run.backend;
	return h("div", "marker", h("div", "rule",
		Object.assign(button("pill", () => openCheckpoint(run),
			switched ? backendTag(from) : "Briefed", icon("right"), h("span", "unseen", " to "), backendTag(run.backend),
			run.mode && run.mode !== "continue" && badge(run.mode, "accent"), takeoverBadge(run)), { title: "Open the checkpoint" })), reason);
}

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
		h("span", "state", statusMark(run.status, false), state(run)), backendTag(run.backend), ...facts,
		run.changed_files.length > 0 && h("span", { title: run.changed_files.join("\n") }, `${plural(run.changed_files.length, "file")} changed`),
		run.status === "queued" && button("quiet small", () => post(path`runs/${run.id}/cancel`), "Withdraw")));
}

/** @param {Run} run */
function state(run) {
	if (run.status === "waiting" && run.waiting_until) return `Waiting for its quota until ${when(run.waiting_until)}`;
	return { queued: "Queued", running: "Working", waiting: "Waiting", success: "Done", error: "Failed", interrupted: "Stopped" }[run.status];
}

/** @param {Run} run A run of another task. */
export function delegatedCard(run) {
	return h("div", "card delegated",
		h("a", { className: "line", href: path`#/task/${run.task}` }, icon("branch"), h("span", "", run.beside ? "Side task" : "Delegated"),
			backendTag(run.backend), h("strong", "what", run.title), statusMark(run.status, Boolean(run.pending))),
		run.pending && requestCard(run, run.pending), failureCard(run), run.answer && markdownView(run.answer));
}
