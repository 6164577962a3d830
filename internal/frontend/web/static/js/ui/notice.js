// Errors and warnings: inline, or as a toast in a corner.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {"bad" | "warn" | "good"} Tone */

const toasts = h("div", { className: "toasts", popover: "manual" });

/** Shows the parts in backticks as code. It is for handoff's own messages. @param {string} text */
export const withCodeSpans = (text) => text.split(/`([^`\n]+)`/).map((piece, i) => (i % 2 ? h("code", "", piece) : piece));

/** @param {unknown} cause An error or a text. @param {Tone} [tone] */
export function notice(cause, tone = "bad") {
	const text = cause instanceof Error ? cause.message : String(cause);
	return h("div", { className: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, icon(tone === "good" ? "check" : "alert"), h("p", "", ...withCodeSpans(text.trim())));
}

/** @param {unknown} cause @param {Tone} [tone] */
export function toast(cause, tone = "good") {
	const element = notice(cause, tone);
	element.addEventListener("click", () => getSelection()?.isCollapsed && element.remove());
	setTimeout(() => element.remove(), tone === "good" ? 4000 : 15_000);
	toasts.append(element);
	document.body.append(toasts); // moving it closes it, so it reopens above any dialog
	toasts.showPopover();
}
