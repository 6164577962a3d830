// What a task has changed, as git has it, and what to do with its worktree.

import { call, path, post } from "../api.js";
import { button } from "../ui/button.js";
import { confirmFirst, openDialog } from "../ui/dialog.js";
import { diffStat, diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { notice, toast } from "../ui/notice.js";
import { empty, loaded } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { step } from "./event.js";

/** More files than this begin folded. */
const unfoldedFiles = 10;

/** @param {string} task @param {boolean} worktree @param {string} busy Why the worktree must be left alone. */
export function openChanges(task, worktree, busy) {
	async function apply() {
		const applied = await post(path`tasks/${task}/apply`);
		toast(`Applied the changes to ${plural(applied.length, "file")}.`);
		dialog.close();
	}
	async function discard() {
		const { recovery } = await post(path`tasks/${task}/discard`);
		toast(recovery);
		dialog.close();
	}
	const actions = [
		button("", () => confirmFirst("Discard the worktree?", "Its work stays under a git ref until the task is pruned. Ignored files are deleted.", "Discard", discard), "Discard"),
		button("primary", apply, "Apply to your files"),
	].map((action) => Object.assign(action, { disabled: Boolean(busy) }));
	const dialog = openDialog("Changes", "large", h("div", "body", loaded(() => files(task)).element),
		worktree && h("footer", "", h("p", "hint", busy || "These are in the task's worktree."), ...actions));
}

/** @param {string} task */
async function files(task) {
	/** @type {string[]} */
	const warnings = [];
	/** @type {{changes: {path: string, kind: string}[], patch: string, cut: boolean}} */
	const { changes, patch, cut } = await call("GET", path`tasks/${task}/diff`, { warn: (warning) => warnings.push(warning) });
	if (changes.length === 0) return [empty("diff", "No changes", "The files are as they were when the task began.")];
	const kinds = new Map(changes.map((change) => [change.path, change.kind]));
	if (cut) warnings.push(`This is only the start of the changes to ${plural(changes.length, "file")}.\nSee them all with \`handoff diff ${task} --task\`.`);
	return [
		...warnings.map((warning) => notice(warning, "warn")),
		h("div", "events", ...patch.split(/^(?=diff --git )/m).map((file) => {
			const name = /^diff --git .* "?b\/(.*?)"?$/m.exec(file)?.[1] ?? "";
			const kind = kinds.get(name);
			const hunks = /^@@[^]*/m.exec(file)?.[0]; // a binary, empty or renamed file has none
			return h("div", "event edit", step("edit", [h("code", "what", name), kind && badge(kind), hunks && diffStat(hunks)], hunks && diffView(hunks), changes.length <= unfoldedFiles));
		})),
	];
}
