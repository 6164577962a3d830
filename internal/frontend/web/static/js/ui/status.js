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
