// A button that opens a menu of options, each with a line that explains it.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { notice, words } from "./notice.js";
import { spinner } from "./status.js";

/** @typedef {{value: string, label?: Node | string, hint?: string, disabled?: boolean}} Option */

/**
 * @typedef {object} Picker
 * @property {string} name What is being chosen.
 * @property {string} value
 * @property {import("./dom.js").Child[]} face
 * @property {() => Option[] | Promise<Option[]>} options Called only once the menu opens.
 * @property {(value: string) => void} onpick
 * @property {boolean} [open] Whether any other value may be typed.
 * @property {string} [locked] Why nothing else can be chosen.
 */

/** @param {Picker} p */
export function picker(p) {
	const list = h("div", { role: "menu", ariaLabel: p.name });
	const typed = h("input", { placeholder: `Filter, or type any ${p.name.toLowerCase()}`, ariaLabel: p.name, oninput: () => show() });
	const menu = h("div", { className: "menu", popover: "auto" }, p.open && typed, list);
	const face = h("button", { type: "button", className: "button quiet small", name: p.name, title: p.locked || p.name, disabled: Boolean(p.locked), ariaHasPopup: "menu", popoverTargetElement: menu },
		h("span", "unseen", `${p.name}: `), ...p.face, !p.locked && icon("chevron"));
	/** @type {Option[]} */
	let options = [];

	/** @param {string} value */
	function pick(value) {
		menu.hidePopover();
		p.onpick(value);
	}

	function show() {
		const own = typed.value.trim();
		const matching = options.filter((option) => `${option.value} ${option.hint}`.toLowerCase().includes(own.toLowerCase()));
		if (own && !options.some((option) => option.value === own)) matching.push({ value: own, hint: "As typed" });
		fill(list, ...matching.map(({ value, label, hint, disabled = false }) =>
			h("button", { type: "button", role: "menuitemradio", ariaChecked: String(value === p.value), value, disabled, onclick: () => pick(value) },
				h("span", "", label ?? value), value === p.value && icon("check"), hint && h("small", "", ...words(hint)))));
	}

	menu.addEventListener("beforetoggle", ({ newState }) => newState === "open" && place(menu, face));
	menu.addEventListener("toggle", async ({ newState }) => {
		if (newState !== "open") return;
		fill(list, h("div", "loading", spinner()));
		typed.focus();
		try {
			options = await p.options();
			show();
			if (!p.open) /** @type {HTMLElement | null} */ (list.querySelector("[aria-checked=true]:enabled") ?? list.querySelector(":enabled"))?.focus();
		} catch (error) {
			fill(list, notice(error));
		}
	});
	menu.addEventListener("keydown", (event) => {
		const stops = /** @type {HTMLElement[]} */ (Array.from(menu.querySelectorAll(":enabled")));
		const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
		const enters = event.key === "Enter" && event.target === typed && !event.isComposing;
		if (step || enters) event.preventDefault();
		if (step) stops.at((stops.findIndex((stop) => stop === event.target) + step) % stops.length)?.focus();
		if (enters && typed.value.trim()) pick(typed.value.trim());
	});
	return h("span", "picker", face, menu);
}

/** Puts a menu on the roomier side of its button. @param {HTMLElement} menu @param {HTMLElement} face */
function place(menu, face) {
	const { top, bottom, left } = face.getBoundingClientRect();
	const above = top > innerHeight - bottom;
	Object.assign(menu.style, {
		left: `max(8px, min(${left}px, 100vw - var(--width) - 8px))`,
		top: above ? "auto" : `${bottom + 6}px`,
		bottom: above ? `${innerHeight - top + 6}px` : "auto",
		maxHeight: `${Math.min(420, (above ? top : innerHeight - bottom) - 16)}px`,
	});
}
