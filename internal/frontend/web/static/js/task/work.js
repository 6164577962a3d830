// What can be done with a task's work, and what has been. The Changes dialog and the comparison of rivals share it.

import { path, post } from "../api.js";
import { refreshStatus } from "../status.js";
import { button } from "../ui/button.js";
import { confirmFirst } from "../ui/dialog.js";
import { plural } from "../ui/format.js";
import { notice } from "../ui/notice.js";
import { empty } from "../ui/page.js";

/**
 * @typedef {object} WorkHandlers
 * @property {(request: Promise<unknown>, isResolve: boolean) => unknown} onaction Shows how an action ends. It must not throw.
 * @property {() => {onto: string, squash: boolean}} [landing]
 */

/**
 * Returns the buttons, and a function that enables those which can act.
 * @param {string} task
 * @param {WorkHandlers} handlers
 */
export function workButtons(task, { onaction, landing }) {
	/** @param {string} action @param {{resolve: boolean}} [body] */
	const act = (action, body) => onaction(post(path`tasks/${task}/${action}`, body).finally(refreshStatus), body?.resolve ?? false);
	/** @param {boolean} resolve */
	const land = (resolve) => act("land", { ...landing?.(), resolve });
	const apply = button("", () => act("apply"), "Apply to your files");
	const buttons = [
		button("quiet", () => confirmFirst("Discard the worktree?", "Its work stays under a git ref until the task is pruned. Ignored files are deleted.", "Discard", () => act("discard")), "Discard"),
		apply,
		Object.assign(button("", () => land(true), "Resolve and land"), { title: "If there is a conflict or the check fails, the task's agent mends that first" }),
		Object.assign(button("primary", () => land(false), "Land"), { title: "Run the task's check, and put its commits on the branch" }),
	];
	/** @param {Work | undefined} work @param {boolean} busy */
	function enable(work, busy) {
		for (const one of buttons) one.disabled = busy || !work;
		apply.disabled ||= !work?.undone && !work?.files.some((file) => !file.applied);
	}
	return { buttons, enable };
}

/** Says what has become of the work, if anything. @param {Work} work @param {string} [recovery] How to get discarded work back. */
export function workSummary({ outcome, onto, files, undone }, recovery) {
	if (outcome === "discarded") return empty("trash", "Discarded", recovery ?? "Its conversation says how to get the work back.");
	if (outcome === "landed") return notice(`Landed on ${onto}.`, "good");
	if (undone) return notice(`Since it was applied, the task has undone its changes to ${undone.join(", ")}. Applying again undoes them in your files too.`, "warn");
	if (files.length === 0) return empty("diff", "No changes", "The files are as they were when the task began.");
	const applied = files.filter((file) => file.applied).length;
	return applied > 0 && notice(applied === files.length ? "Applied to your files." : `Applied to your files: ${applied} of ${plural(files.length, "file")}.`, "good");
}
