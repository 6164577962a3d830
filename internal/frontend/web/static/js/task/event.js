// How each kind of event looks.

import { diffStat, diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";
import { badge, spinner } from "../ui/status.js";

/** @typedef {import("../ui/dom.js").Child} Child */

/** A diff with more lines starts collapsed. */
const maxExpandedLines = 24;

/** @type {Record<AgentEvent["kind"], (event: AgentEvent) => Child>} */
const views = {
	prompt: (e) => h("div", "bubble", e.attachment && step("attach", [h("span", "what", "Attached chat")], h("p", "output", e.attachment)), e.text),
	message: text,
	reasoning: (e) => step("reasoning", [h("span", "what", "Reasoning")], text(e), e.partial),
	command: (e) => call(e, "command", e.tool === "check" && badge("check", "accent")),
	tool_call: (e) => call(e, "tool", h("strong", "", e.tool)),
	edit: ({ diff = "", ...e }) => step("edit", [h("code", "what", e.path), diff && diffStat(e), outcome(e)], diff && (() => diffView(diff)), diff.split("\n").length <= maxExpandedLines),
	plan: (e) => h("div", "card plan", h("h3", "", icon("plan"), "Plan"), e.markdown && markdownView(e.markdown), e.todos && todoList(e.todos)),
	compaction: (e) => step("compact", [h("span", "what", e.trigger === "auto" ? "The session was compacted automatically" : "The session was compacted")], e.markdown && markdownView(e.markdown)),
	// While it waits, a request is a card at the end of its run.
	permission: (e) => !e.partial && step("access", [h("span", "", decisionLabel(e)), h("code", "what", e.request?.tool, e.request?.tool && " ", e.request?.text)], null),
	error: (e) => step("alert", [h("span", "what", e.summary)], h("pre", "output", e.text)),
};

/** @param {AgentEvent} event @param {string} [folder] Paths inside it are shown relative to it. */
export function eventView(event, folder) {
	const path = folder && event.path?.startsWith(`${folder}/`) ? event.path.slice(folder.length + 1) : event.path;
	const view = views[event.kind]?.({ ...event, path }); // a later release may have stored other kinds
	return h("div", `event ${event.kind}${event.subagent ? " subagent" : ""}`, view && event.subagent && h("small", "", "Subagent"), view);
}

/** @param {AgentEvent} e */
function text(e) {
	return e.partial ? h("div", "prose streaming", e.text) : markdownView(e.markdown);
}

/** @param {AgentEvent} e */
function decisionLabel(e) {
	if (e.request?.kind === "question") return e.outcome === "ok" ? "Answered" : "Not answered";
	return e.outcome === "ok" ? "Approved" : "Denied";
}

/** @param {AgentEvent} e @param {string} shape @param {Child} label */
function call(e, shape, label) {
	const body = e.output ? h("pre", "output", e.output.trimEnd()) : h("p", "output hint", e.partial ? "No output yet." : "No output.");
	return step(shape, [label, h("code", "what", e.text), outcome(e)], body, e.outcome === "failed" && Boolean(e.output));
}

/** @param {AgentEvent} e */
function outcome(e) {
	if (e.partial) return h("span", "unfinished", spinner(), badge("no result"));
	if (typeof e.exit_code === "number") return badge(`exit ${e.exit_code}`, e.exit_code === 0 ? "good" : "bad");
	if (e.outcome === "ok") return e.kind === "command" && badge("ok", "good");
	if (e.outcome === "failed") return badge("failed", "bad");
	return e.outcome === "not_run" ? badge("not run", "warn") : badge("outcome unknown");
}

/**
 * One line, which can be expanded if it has a body.
 * @param {string} shape
 * @param {Child[]} line
 * @param {Child | (() => Node)} body A function is called only once the body is shown.
 */
export function step(shape, line, body, open = false) {
	if (!body) return h("div", "step", h("div", "line", icon(shape), ...line));
	const element = h("details", { className: "step", open }, h("summary", "line", icon(shape), ...line, icon("chevron")));
	if (typeof body !== "function") element.append(body);
	else if (open) element.append(body());
	else element.addEventListener("toggle", () => element.append(body()), { once: true });
	return element;
}

/** @param {Todo[]} todos */
export function todoList(todos) {
	return h("ul", "todos", ...todos.map((todo) =>
		h("li", todo.status, icon({ pending: "circle", in_progress: "progress", completed: "done" }[todo.status] ?? "circle"), h("span", "unseen", `${todo.status.replace("_", " ")}: `), todo.text)));
}
