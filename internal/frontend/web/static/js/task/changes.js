// The dialog that shows what a task has changed, and lands, applies or discards its worktree. It follows the task while it is open.

import { call, oneAtATime, path } from "../api.js";
import { checkField, onWindowWhileOpen, openDialog } from "../ui/dialog.js";
import { fill, h, renderList } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { notice, toast } from "../ui/notice.js";
import { spinner } from "../ui/status.js";
import { fileView } from "./file.js";
import { workButtons, workSummary } from "./work.js";

/** More files than this begin folded. */
const unfoldedFiles = 10;

/** @param {Conversation} task */
export function openChanges(task) {
	const id = task.runs[0].task;
	const state = h("div", "stack", h("div", "loading", spinner()));
	const commits = h("section");
	const files = h("div", "events");
	const problem = h("div", "problem");
	const reason = h("p", "hint problem");
	const onto = h("input", { spellcheck: false, placeholder: "A branch" });
	const squash = h("input", { type: "checkbox" });

	const { buttons, enable } = workButtons(id, {
		landing: () => ({ onto: onto.value, squash: squash.checked }),
		// Each action leaves a marker in the conversation, so the dialog closes to show that.
		async onaction(request, isResolve) {
			fill(problem);
			if (isResolve) dialog.close(); // the agent's turn is in the conversation, and it may ask something
			await request.then(() => dialog.close(), (error) => (dialog.open ? fill(problem, notice(error)) : toast(error, "bad")));
		},
	});
	const footer = h("footer", "", problem, reason, h("label", "onto", "Land on", onto), checkField("As one commit", squash), h("div", "controls", ...buttons));
	const dialog = openDialog("Changes", "large changes", h("div", "body", state, commits, files), footer);

	/** @type {Work | undefined} */
	let work;

	function showActions() {
		footer.hidden = !task.worktree;
		fill(reason, task.busy && `Not yet: ${task.busy}`);
		enable(work, Boolean(task.busy));
	}

	async function load() {
		/** @type {HTMLElement[]} */
		const warnings = [];
		work = await call("GET", path`tasks/${id}/changes`, { warn: (warning) => warnings.push(notice(warning, "warn")) }).catch((error) => void warnings.push(notice(error)));
		const recovery = task.runs.flatMap((run) => run.actions ?? []).findLast((action) => action.kind === "discard")?.detail;
		fill(state, ...warnings, work && workSummary(work, recovery));
		fill(commits, ...commitList(work?.commits ?? []));
		const shown = work?.files ?? [];
		renderList(files, shown, (file) => fileView(file, id, shown.length <= unfoldedFiles));
		onto.placeholder = work?.onto || "A branch";
		showActions();
	}

	const refresh = oneAtATime(async () => dialog.open && load());
	onWindowWhileOpen(dialog, ["taskchange", "taskwork", "focus"], (event) => {
		if (event instanceof CustomEvent) task = event.detail;
		showActions();
		refresh();
	});
	showActions();
	refresh();
}

/** @param {Work["commits"]} commits */
function commitList(commits) {
	if (commits.length === 0) return [];
	return [h("h3", "", plural(commits.length, "commit")), h("ol", "commits", ...commits.map(({ id, subject }) => h("li", "", h("code", "", id.slice(0, 10)), subject)))];
}
