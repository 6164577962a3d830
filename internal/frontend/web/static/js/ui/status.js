// Small marks for a state. None relies on colour alone.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @param {string} text @param {import("./notice.js").Tone | "accent" | ""} [tone] */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

export const spinner = () => h("span", { className: "spinner", role: "img", ariaLabel: "working" });

/** @param {Status} status @param {boolean} asking Whether a request waits for the person. */
export function statusMark(status, asking) {
	if (asking) return badge("Needs you", "warn");
	if (status === "running") return spinner();
	const shape = { queued: "clock", waiting: "clock", success: "check", error: "alert", interrupted: "stop" }[status];
	return h("span", { className: `mark ${status}`, role: "img", ariaLabel: status, title: status }, icon(shape));
}

/** @param {Status} status */
export const statusLabel = (status) => ({ queued: "Queued", running: "Working", waiting: "Waiting", success: "Done", error: "Failed", interrupted: "Stopped" })[status];

/** @param {TaskStatus} task */
export function stateLabel({ state, stopped, reason }) {
	if (state === "failed" && (stopped || reason === "interrupted")) return "Stopped";
	return { "needs-you": "Needs you", conflict: "Conflict", failed: "Failed", ready: "Ready", running: "Working", queued: "Queued" }[state];
}

/** @param {TaskStatus} task */
export function stateMark(task) {
	const { state, as_of: heard } = task;
	if (heard) return badge("Host away", "warn");
	if (state === "running" || state === "queued") return statusMark(state, false);
	return badge(stateLabel(task), /** @type {const} */ ({ "needs-you": "warn", conflict: "bad", failed: "bad", ready: "good" })[state]);
}

/** What the check and the reviewer said. @param {Verdicts} verdicts */
export function verdictBadges({ check, review }) {
	return [
		check && badge(`check ${check}`, check === "passed" ? "good" : "bad"),
		review && badge({ approved: "approved", changes: "changes asked for", missing: "no verdict" }[review], review === "approved" ? "good" : "bad"),
	];
}
