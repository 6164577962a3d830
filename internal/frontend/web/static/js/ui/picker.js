// A button that opens a menu of options, each with a line that explains it.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { notice, withCodeSpans } from "./notice.js";
import { spinner } from "./status.js";

/** @typedef {{value: string, label?: Node | string, hint?: string, disabled?: boolean}} Option */

/**
 * @typedef {object} Choice
 * @property {string} value
 * @property {import("./dom.js").Child[]} face The content of the button.
 * @property {() => Option[] | Promise<Option[]>} options Called only once the menu opens.
 * @property {(value: string) => void} onpick
 * @property {string} [locked] Why nothing else can be chosen.
 */

/**
 * Returns a picker, and the function `offer` that sets its choice. Offering nothing hides the picker.
 * Calling `offer` does not close an open menu.
 * @param {string} name What is being chosen.
 * @param {boolean} [allowOther] Whether any other value may be typed.
 */
export function picker(name, allowOther = false) {
	const list = h("div", { role: "menu", ariaLabel: name });
	const typed = h("input", { placeholder: `Filter, or type any ${name.toLowerCase()}`, ariaLabel: name, autofocus: true, oninput: () => show() });
	const menu = h("div", { className: "menu", popover: "auto" }, allowOther && typed, list);
	const trigger = h("button", { type: "button", className: "button quiet small", ariaHasPopup: "menu", popoverTargetElement: menu });
	const element = h("span", "picker", trigger, menu);
	/** @type {Choice} */
	let choice;
	/** @type {Option[]} */
	let options = [];
	let loading = Promise.resolve();

	/** @param {Choice | false | undefined} offered */
	function offer(offered) {
		element.hidden = !offered;
		if (!offered) return element;
		choice = offered;
		Object.assign(trigger, { title: choice.locked || name, disabled: Boolean(choice.locked) });
		fill(trigger, h("span", "unseen", `${name}: `), ...choice.face, !choice.locked && icon("chevron"));
		return element;
	}

	/** @param {string} value */
	function pick(value) {
		menu.hidePopover();
		choice.onpick(value);
	}

	/** The options that match what is typed, best first, and then the typed value itself. */
	function matches() {
		const query = typed.value.trim();
		const exact = options.filter((option) => query && option.value === query);
		const others = options.filter((option) => !exact.includes(option) && `${option.value} ${option.hint ?? ""}`.toLowerCase().includes(query.toLowerCase()));
		return [...exact, ...others, ...(query && exact.length === 0 ? [{ value: query, hint: "As typed" }] : [])];
	}

	function show() {
		fill(list, ...matches().map((/** @type {Option} */ { value, label, hint, disabled = false }) =>
			h("button", { type: "button", role: "menuitemradio", ariaChecked: String(value === choice.value), value, disabled, onclick: () => pick(value) },
				h("span", "", label ?? value), value === choice.value && icon("check"), hint && h("small", "", ...withCodeSpans(hint)))));
	}

	async function load() {
		[options, typed.value] = [[], ""];
		fill(list, h("div", "loading", spinner()));
		try {
			options = await choice.options();
			show();
			await new Promise(requestAnimationFrame); // by then the menu is shown, and can take the focus
			if (!allowOther) /** @type {HTMLElement | null} */ (list.querySelector("[aria-checked=true]:enabled") ?? list.querySelector(":enabled"))?.focus();
		} catch (error) {
			fill(list, notice(error));
		}
	}

	// "toggle" comes later, and would clear what has been typed meanwhile.
	menu.addEventListener("beforetoggle", ({ newState }) => {
		if (newState !== "open") return;
		place(menu, trigger);
		loading = load();
	});
	menu.addEventListener("keydown", async (event) => {
		const focusable = /** @type {HTMLElement[]} */ (Array.from(menu.querySelectorAll(":enabled")));
		const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
		const enters = event.key === "Enter" && event.target === typed && !event.isComposing;
		if (step || enters) event.preventDefault();
		if (step) focusable.at((focusable.findIndex((item) => item === event.target) + step) % focusable.length)?.focus();
		if (!enters) return;
		await loading; // the first match is unknown until then
		if (typed.value.trim() && menu.matches(":popover-open")) pick(matches()[0].value);
	});
	return { element, offer };
}

/** Puts a menu on the side of its button that has more room. @param {HTMLElement} menu @param {HTMLElement} trigger */
function place(menu, trigger) {
	const { top, bottom, left } = trigger.getBoundingClientRect();
	const above = top > innerHeight - bottom;
	Object.assign(menu.style, {
		left: `max(8px, min(${left}px, 100vw - var(--width) - 8px))`,
		top: above ? "auto" : `${bottom + 6}px`,
		bottom: above ? `${innerHeight - top + 6}px` : "auto",
		maxHeight: `${Math.min(420, (above ? top : innerHeight - bottom) - 16)}px`,
	});
}
