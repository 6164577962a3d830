// The frame of a page, and its loading and empty states.

import { iconButton } from "./button.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { notice, withCodeSpans } from "./notice.js";
import { spinner } from "./status.js";

/** @typedef {import("./dom.js").Child} Child */

const tab = { prefix: "", title: "" };

/** @param {string} title */
export const setTitle = (title) => showTitle({ title });

/** The prefix stays from page to page. @param {string} prefix */
export const setTitlePrefix = (prefix) => showTitle({ prefix });

/** @param {Partial<typeof tab>} change */
function showTitle(change) {
	const { prefix, title } = Object.assign(tab, change);
	document.title = `${prefix}${title && `${title} · `}handoff`;
}

/** @param {...Child} content */
export const topBar = (...content) => h("header", "top", iconButton("menu", "Menu", openDrawer, "narrow-only"), ...content);

function openDrawer() {
	document.body.classList.add("drawer");
	/** @type {HTMLElement | null} */ (document.querySelector(".new-task"))?.focus();
}

/** @param {string} title @param {...Child} content */
export function page(title, ...content) {
	setTitle(title);
	return h("div", "page", topBar(h("h1", "", title)), h("div", "scroller", h("div", "column wide", ...content)));
}

/** What a page is for, beside its controls. @param {string} text @param {...Child} controls */
export const intro = (text, ...controls) => h("div", "intro", h("p", "", ...withCodeSpans(text)), h("div", "controls", ...controls));

/** @param {string} shape @param {string} heading @param {string} advice */
export const empty = (shape, heading, advice) => h("div", "empty", icon(shape), h("h2", "", heading), h("p", "", ...withCodeSpans(advice)));

/** @param {HTMLElement} parent */
const controlsIn = (parent) => Array.from(parent.querySelectorAll("button")).filter((control) => control.checkVisibility());

/**
 * Returns an element that shows the result or error of load, and a function that loads it again.
 * @param {() => Promise<Child[]>} load
 */
export function loaded(load) {
	const element = h("div", "loaded", h("div", "loading", spinner()));
	let turns = 0;
	async function reload() {
		const turn = ++turns;
		element.ariaBusy = "true";
		const content = await load().catch((error) => [notice(error)]);
		if (turn !== turns) return;
		const focused = controlsIn(element).findIndex((control) => control === document.activeElement);
		fill(element, ...content).ariaBusy = null;
		controlsIn(element)[focused]?.focus(); // or a person at the keyboard would lose their place
	}
	queueMicrotask(reload); // later, because load may use the value returned here
	return { element, reload };
}
