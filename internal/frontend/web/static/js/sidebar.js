// The frame around the list of tasks: the search, and links to the other pages. In a narrow window it is a drawer.

import { notifyButton } from "./attention.js";
import { TaskList } from "./task-list.js";
import { iconButton } from "./ui/button.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { themeButton } from "./ui/theme.js";

const search = h("input", { type: "search", placeholder: "Search tasks", ariaLabel: "Search tasks" });
const element = h("aside", "sidebar");

export function sidebar() {
	element.append(
		h("div", "brand", h("img", { src: "icon.svg", alt: "" }), h("strong", "", "handoff"), notifyButton(), themeButton(), iconButton("close", "Close the menu", closeDrawer, "narrow-only")),
		h("a", { href: "#/", className: "button new-task" }, icon("plus"), "New task", h("kbd", { ariaHidden: "true" }, "N")),
		h("label", "search", icon("search"), search, h("kbd", { ariaHidden: "true" }, "/")),
		new TaskList(search, markCurrent).element,
		h("nav", { className: "places", ariaLabel: "Pages" },
			...["Sessions", "Tickets", "Usage", "Settings"].map((name) => h("a", { href: `#/${name.toLowerCase()}` }, icon(name.toLowerCase()), name))),
	);
	addEventListener("hashchange", markCurrent);
	addEventListener("keydown", shortcut);
	addEventListener("click", ({ target }) => target instanceof Element && (target === document.body || target.closest(".sidebar a")) && closeDrawer());
	return element;
}

function closeDrawer() {
	const hadFocus = element.contains(document.activeElement);
	document.body.classList.remove("drawer");
	if (hadFocus && !element.checkVisibility()) document.querySelector("main")?.focus();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
	if (event.key === "Escape" && !event.defaultPrevented) {
		closeDrawer();
		if (event.target === document.querySelector(".composer textarea")) document.querySelector("main")?.focus();
	}
	const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
	if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
	if (event.key === "n") {
		event.preventDefault();
		if (location.hash.length > 2) location.hash = "#/";
		else document.querySelector("textarea")?.focus();
	}
	if (event.key === "/") {
		event.preventDefault();
		document.body.classList.add("drawer");
		search.focus();
	}
}

function markCurrent() {
	for (const link of element.querySelectorAll("nav a")) {
		link.ariaCurrent = `${location.hash}/`.startsWith(`${link.getAttribute("href")}/`) ? "page" : null;
	}
}
