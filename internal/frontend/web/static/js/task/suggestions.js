// Completes the first word of a message: a harness's /command, or an @backend.

import { fill, h } from "../ui/dom.js";

/** @typedef {{word: string, argument?: string, summary: string}} Suggestion */

/**
 * Returns the list, which takes the keys that it needs before the input's later listeners do.
 * @param {HTMLTextAreaElement} input
 * @param {() => Suggestion[]} known
 */
export function suggestions(input, known) {
	const list = h("div", { className: "suggestions", id: "suggestions", role: "listbox", ariaLabel: "Suggestions" });
	/** @type {Suggestion[]} */
	let offered = [];
	let at = 0;

	/** @param {Suggestion[]} matching */
	function offer(matching, index = 0) {
		[offered, at] = [matching, index];
		fill(list, ...offered.map(({ word, argument, summary }, i) =>
			h("div", { role: "option", id: `suggestion-${i}`, ariaSelected: String(i === at), onmousedown: (event) => take(event, word) },
				h("code", "", word, argument && h("i", "", ` ${argument}`)), h("span", "", summary))));
		input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
		list.children[at]?.scrollIntoView({ block: "nearest" });
	}

	/** @param {Event} event @param {string} word */
	function take(event, word) {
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
			offer(offered, (at + step) % offered.length);
		}
		if (event.key === "Escape") {
			event.preventDefault();
			offer([]);
		}
		if (event.key === "Tab" || (event.key === "Enter" && input.value !== offered[at].word)) take(event, offered[at].word);
	});
	return list;
}
