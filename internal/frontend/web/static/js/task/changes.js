// The dialog that shows what a task has changed, and lands, applies or discards its worktree. It follows the task while it is open.

import { call, path, post } from "../api.js";
import { button } from "../ui/button.js";
import { checkField, confirmFirst, onWindowWhileOpen, openDialog } from "../ui/dialog.js";
import { fill, h, renderList } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { notice, toast } from "../ui/notice.js";
import { empty } from "../ui/page.js";
import { spinner } from "../ui/status.js";
import { fileView } from "./file.js";

/** More files than this begin folded. */
const unfoldedFiles = 10;

/** @param {Conversation} task */
export function openChanges(task) {
	const route = path`tasks/${task.runs[0].task}`;
	const state = h("div", "stack", h("div", "loading", spinner()));
	const commits = h("section");
	const files = h("div", "events");
	const problem = h("div", "problem");
	const reason = h("p", "hint problem");
	const onto = h("input", { spellcheck: false, placeholder: "A branch" });
	const squash = h("input", { type: "checkbox" });

	/** Does something that leaves a marker in the conversation, and then shows that. @param {string} action @param {object} [body] */
	async function act(action, body) {
		fill(problem);
		try {
			await post(`${route}/${action}`, body);
			dialog.close();
		} catch (error) {
			if (dialog.open) fill(problem, notice(error));
			else toast(error, "bad");
		}
	}
	/** @param {boolean} resolve */
	const land = (resolve) => act("land", { onto: onto.value, squash: squash.checked, resolve });
	function resolveAndLand() {
		dialog.close(); // the agent's turn is in the conversation, and it may ask something
		return land(true);
	}
	const applyButton = button("", () => act("apply"), "Apply to your files");
	const actions = [
		button("quiet", () => confirmFirst("Discard the worktree?", "Its work stays under a git ref until the task is pruned. Ignored files are deleted.", "Discard", () => act("discard")), "Discard"),
		applyButton,
		Object.assign(button("", resolveAndLand, "Resolve and land"), { title: "If there is a conflict or the check fails, the task's agent mends that first" }),
		Object.assign(button("primary", () => land(false), "Land"), { title: "Run the task's check, and put its commits on the branch" }),
	];
	const footer = h("footer", "", problem, reason, h("label", "onto", "Land on", onto), checkField("As one commit", squash), h("div", "controls", ...actions));
	const dialog = openDialog("Changes", "large changes", h("div", "body", state, commits, files), footer);

	/** @type {Work | undefined} */
	let work;
	let [loading, stale] = [false, false];

	function showActions() {
		footer.hidden = !task.worktree;
		fill(reason, task.busy && `Not yet: ${task.busy}`);
		for (const action of actions) action.disabled = Boolean(task.busy) || !work;
		applyButton.disabled ||= !work?.undone && !work?.files.some((file) => !file.applied);
	}

	async function load() {
		/** @type {HTMLElement[]} */
		const warnings = [];
		work = await call("GET", `${route}/changes`, { warn: (warning) => warnings.push(notice(warning, "warn")) }).catch((error) => void warnings.push(notice(error)));
		fill(state, ...warnings, work && summary(work, task));
		fill(commits, ...commitList(work?.commits ?? []));
		const shown = work?.files ?? [];
		renderList(files, shown, (file) => fileView(file, task.runs[0].task, shown.length <= unfoldedFiles));
		onto.placeholder = work?.onto || "A branch";
		showActions();
	}

	/** Reads the changes again. However often it is called, one request is made at a time. */
	async function refresh() {
		stale = true;
		if (loading) return;
		[loading, stale] = [true, false];
		await load();
		loading = false;
		if (stale && dialog.open) refresh();
	}

	onWindowWhileOpen(dialog, ["taskchange", "taskwork", "focus"], (event) => {
		if (event instanceof CustomEvent) task = event.detail;
		showActions();
		refresh();
	});
	showActions();
	refresh();
}

/** Says what has become of the work, if anything. @param {Work} work @param {Conversation} task */
function summary({ outcome, onto, files, undone }, task) {
	if (outcome === "discarded") {
		const recovery = task.runs.flatMap((run) => run.actions ?? []).findLast((action) => action.kind === "discard")?.detail;
		return empty("trash", "Discarded", recovery ?? "The worktree is gone.");
	}
	if (outcome === "landed") return notice(`Landed on ${onto}.`, "good");
	if (undone) return notice(`Since it was applied, the task has undone its changes to ${undone.join(", ")}. Applying again undoes them in your files too.`, "warn");
	if (files.length === 0) return empty("diff", "No changes", "The files are as they were when the task began.");
	const applied = files.filter((file) => file.applied).length;
	return applied > 0 && notice(applied === files.length ? "Applied to your files." : `Applied to your files: ${applied} of ${plural(files.length, "file")}.`, "good");
}

/** @param {Work["commits"]} commits */
function commitList(commits) {
	if (commits.length === 0) return [];
	return [h("h3", "", plural(commits.length, "commit")), h("ol", "commits", ...commits.map(({ id, subject }) => h("li", "", h("code", "", id.slice(0, 10)), subject)))];
}
