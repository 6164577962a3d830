// The line above the composer that says what a task waits for the person to do, with a button for that.

import { path, post } from "../api.js";
import { refreshStatus, statusOf } from "../status.js";
import { button } from "../ui/button.js";
import { diffStat } from "../ui/diff.js";
import { h, renderList } from "../ui/dom.js";
import { stateMark, verdictBadges } from "../ui/status.js";
import { openChanges } from "./dialogs.js";

/** @param {string} route */
const act = (route) => () => post(route).finally(refreshStatus);

export class NextStep {
	element = h("div", "next-step");

	/** @type {Conversation | undefined} */
	#task;

	/** @param {AbortSignal} signal */
	constructor(signal) {
		addEventListener("statuschange", () => this.#task && this.show(this.#task), { signal });
	}

	/** @param {Conversation} task */
	show(task) {
		this.#task = task;
		const open = statusOf(task.runs[0].task);
		const isShown = open && !task.busy && ["ready", "conflict", "failed"].includes(open.state);
		const hasFailureCard = task.runs.some((run) => run.can_resend && run.failure?.controls.length);
		renderList(this.element, isShown ? [[open, hasFailureCard]] : [], () => this.#line(/** @type {TaskStatus} */ (open), hasFailureCard));
	}

	/** @param {TaskStatus} open @param {boolean} hasFailureCard Whether the conversation already gives the cause, and offers Retry. */
	#line(open, hasFailureCard) {
		const { task, state, action, target, reason } = open;
		const controls = [
			action === "retry" && target !== task && button("small", act(path`tasks/${target}/retry`), `Retry ${target} first`),
			action === "retry" && target === task && !hasFailureCard && button("small", act(path`tasks/${task}/retry`), "Retry"),
			open.branch ? button(state === "failed" ? "small" : "primary small", () => this.#task && openChanges(this.#task), "Review the changes")
				: Object.assign(button("quiet small", act(path`tasks/${task}/discard`), "Dismiss"), { title: "Stop listing the task as waiting for you. No file is changed." }),
		];
		const isExplained = state === "failed" && (hasFailureCard || reason === "interrupted");
		return h("div", "card", h("div", "facts", stateMark(open), !isExplained && reason && h("span", "", reason), diffStat(open), ...verdictBadges(open)), h("div", "controls", ...controls));
	}
}
