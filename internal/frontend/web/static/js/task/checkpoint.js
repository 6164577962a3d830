// Shows a checkpoint: what a switch handed over, or what a session holds.

import { get, path } from "../api.js";
import { backendTag } from "../choices.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";
import { badge } from "../ui/status.js";
import { eventView, todoList } from "./event.js";

/** @typedef {import("../ui/dom.js").Child} Child */

/** @type {Record<NonNullable<Run["takeover"]>, [meaning: string, tone: Parameters<typeof badge>[1]]>} */
const takeovers = {
	created: ["The checkpoint exists.", ""],
	verifying: ["The brief has been sent.", "warn"],
	active: ["The agent has answered.", "good"],
	failed: ["It ended before the agent answered.", "bad"],
};

/** @param {Run} run */
export function takeoverBadge({ takeover, replaced }) {
	return takeover === "active" && replaced ? badge("ended") : takeover && badge(takeover, takeovers[takeover][1]);
}

/** @param {Run} run A run that started from a checkpoint. */
export async function openCheckpoint(run) {
	/** @type {Checkpoint} */
	const c = await get(path`checkpoints/${run.checkpoint ?? ""}`);
	/** @type {[string, ...Child[]][]} */
	const facts = [
		["Switch", backendTag(c.source.backend ?? c.source.harness ?? "unknown"), icon("right"), backendTag(run.backend)],
		["Takeover", takeoverBadge(run), run.takeover && takeovers[run.takeover][0]],
		["Mode", c.mode],
		["Withheld", c.omit?.join(", ")],
		["Note", c.note],
		["Id", h("code", "", run.checkpoint)],
	];
	openDialog("Checkpoint", "large", h("div", { className: "body", tabIndex: 0 },
		h("dl", "", ...facts.flatMap(([name, ...value]) => (value[0] ? [h("dt", "", name), h("dd", "", ...value)] : []))), checkpointView(c)));
}

/** @param {Checkpoint} c */
export function checkpointView(c) {
	const { branch, head, files: uncommitted = [] } = c.workspace ?? {};
	return h("div", "record",
		part("Conversation", c.conversation.map(({ role, text, markdown }) =>
			eventView({ kind: role === "person" ? "prompt" : role === "summary" ? "compaction" : "message", subagent: role === "subagent", text, markdown }))),
		part("Plan", [c.plan && markdownView(c.plan), c.todos?.length ? todoList(c.todos) : null]),
		part("Commands and errors", (c.evidence ?? []).map(({ command, outcome, exit_code, output, lines }) =>
			eventView({ kind: "command", text: command || lines?.[0], outcome, exit_code, output: output || lines?.join("\n") }))),
		part("Files edited", (c.files ?? []).map((file) => eventView({ kind: "edit", path: file.path, outcome: "ok" }))),
		part("Workspace", [head && h("p", "hint", `${branch ?? "Detached"} at ${head.slice(0, 10)}, with ${plural(uncommitted.length, "uncommitted file")}`)]));
}

/** @param {string} heading @param {Child[]} content */
const part = (heading, content) => content.some(Boolean) && h("section", "", h("h3", "", heading), h("div", "events", ...content));
