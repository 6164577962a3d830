// Modal dialogs.

import { button, iconButton } from "./button.js";
import { fill, h } from "./dom.js";
import { notice, withCodeSpans } from "./notice.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} title @param {string} className @param {...Child} content */
export function openDialog(title, className, ...content) {
	const dialog = h("dialog", { className, ariaLabel: title, onclose: () => dialog.remove() });
	document.body.append(fill(dialog, h("header", "", h("h2", "", title), iconButton("close", "Close", () => dialog.close())), ...content));
	dialog.showModal();
	return dialog;
}

/** Listens to the window until a dialog closes. @param {HTMLDialogElement} dialog @param {string[]} types @param {(event: Event) => void} listener */
export function onWindowWhileOpen(dialog, types, listener) {
	const open = new AbortController();
	dialog.addEventListener("close", () => open.abort());
	for (const type of types) addEventListener(type, listener, { signal: open.signal });
}

/**
 * Opens a form. It closes when submit succeeds. Otherwise it keeps its input and shows the error.
 * @param {{title: string, action: string, className?: string, danger?: boolean, submit: (values: Record<string, string>) => unknown}} options
 * @param {...Child} fields
 */
export function openForm({ title, action, className = "", danger, submit }, ...fields) {
	const problem = h("div", "problem");
	const confirm = h("button", `button ${danger ? "danger" : "primary"}`, action);
	const form = h("form", "", h("div", "body", ...fields), h("footer", "", problem, button("", () => dialog.close(), "Cancel"), confirm));
	form.addEventListener("submit", async (event) => {
		event.preventDefault();
		if (confirm.ariaBusy) return;
		confirm.ariaBusy = "true";
		try {
			await submit(Object.fromEntries(Array.from(new FormData(form), ([name, value]) => [name, String(value)])));
			dialog.close();
		} catch (error) {
			fill(problem, notice(error));
		}
		confirm.ariaBusy = null;
	});
	const dialog = openDialog(title, className, form);
	/** @type {HTMLElement | null} */ (form.querySelector("input, textarea, select, button"))?.focus();
	return { dialog, confirm };
}

/** Asks before something that cannot be undone. @param {string} title @param {string} consequence @param {string} action @param {() => unknown} submit */
export const confirmFirst = (title, consequence, action, submit, warning = "") =>
	openForm({ title, action, danger: true, submit }, h("p", "", ...withCodeSpans(consequence)), warning && notice(warning, "warn"));

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control, hint = "") => h("label", "field", h("span", "", label), control, hint && h("small", "", ...withCodeSpans(hint)));

/** @param {string} label @param {HTMLInputElement} box */
export const checkField = (label, box, hint = "") => h("label", "check", box, h("span", "", label, hint && h("small", "", hint)));

/** @param {string} name @param {[value: string, label: string][]} options */
export const select = (name, options) => h("select", { name }, ...options.map(([value, label]) => h("option", { value }, label)));
