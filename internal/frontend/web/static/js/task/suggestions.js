// Completes the first word of a message: a /command, or an @backend.

import { fill, h } from "../ui/dom.js";

/**
 * Returns the list element. It handles its keys before any listener that is added to the input later.
 * @param {HTMLTextAreaElement} input
 * @param {() => Suggestion[]} known
 */
export function suggestions(input, known) {
	const list = h("div", { className: "suggestions", id: "suggestions", role: "listbox", ariaLabel: "Suggestions" });
	/** @type {Suggestion[]} */
	let offered = [];
	let selected = 0;

	/** @param {Suggestion[]} matching */
	function offer(matching, index = 0) {
		[offered, selected] = [matching, index];
		fill(list, ...offered.map(({ word, argument, summary }, i) =>
			h("div", { role: "option", id: `suggestion-${i}`, ariaSelected: String(i === selected), onmousedown: (event) => accept(event, word) },
				h("code", "", word, argument && h("i", "", ` ${argument}`)), h("span", "", summary))));
		input.setAttribute("aria-activedescendant", list.children[selected]?.id ?? "");
		list.children[selected]?.scrollIntoView({ block: "nearest" });
	}

	/** @param {Event} event @param {string} word */
	function accept(event, word) {
		event.preventDefault();
		input.value = `${word} `;
		input.dispatchEvent(new Event("input"));
	}

	input.setAttribute("aria-controls", list.id);
	input.addEventListener("blur", () => offer([]));
	input.addEventListener("input", () => offer(/^[/@]\S*$/.test(input.value) ? known().filter(({ word }) => word.toLowerCase().startsWith(input.value.toLowerCase())) : []));
	input.addEventListener("keydown", (event) => {
		if (offered.length === 0 || event.isComposing) return;
		const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
		if (step !== undefined) {
			event.preventDefault();
			offer(offered, (selected + step) % offered.length);
		}
		if (event.key === "Escape") {
			event.preventDefault();
			offer([]);
		}
		if (event.key === "Tab" || (event.key === "Enter" && input.value !== offered[selected].word)) accept(event, offered[selected].word);
	});
	return list;
}
