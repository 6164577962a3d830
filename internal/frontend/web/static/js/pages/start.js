// The page on which a task begins.

import { choices } from "../choices.js";
import { Composer } from "../task/composer.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { setTitle, topBar } from "../ui/page.js";

const otherPages = [
	["sessions", "Switch from a session", "Move work that you began in an agent's own interface."],
	["tickets", "Take up a ticket", "Start from the note that an earlier session left."],
	["settings", "Set up backends", "Choose models, accounts, MCP servers and skills."],
];

/** @type {import("../main.js").View} */
export default function start(_, signal) {
	setTitle("New task");
	const unusable = !choices.problem && choices.backends.every((backend) => backend.problem);
	return h("div", "page start", topBar(), h("div", "scroller", h("div", "column",
		h("h1", "", "What should an agent do?"),
		h("p", "lead", "Start on any backend. You can switch to another later without retelling anything."),
		unusable && notice("No backend is usable yet.\nSettings says what each one lacks. To look around without one, run `handoff demo`.", "warn"),
		new Composer("", signal).element,
		h("div", "tiles", ...otherPages.map(([place, heading, text]) => h("a", { className: "card", href: `#/${place}` }, icon(place), h("strong", "", heading), h("span", "", text)))))));
}
