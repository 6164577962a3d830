// The list of tasks, and links to the other pages. In a narrow window it is a drawer.

import { debounce, get, path } from "./api.js";
import { backendTag } from "./choices.js";
import { iconButton } from "./ui/button.js";
import { h, renderList } from "./ui/dom.js";
import { ago, folderName } from "./ui/format.js";
import { icon } from "./ui/icons.js";
import { notice } from "./ui/notice.js";
import { statusMark } from "./ui/status.js";
import { themeButton } from "./ui/theme.js";

const pollInterval = 2000;

const search = h("input", { type: "search", placeholder: "Search tasks", ariaLabel: "Search tasks", oninput: debounce(refresh) });
const list = h("div", "task-list");
const state = h("div", "list-state");
const more = h("button", { className: "button quiet small", hidden: true, onclick: loadMore }, "Show older tasks");
const element = h("aside", "sidebar");

/** @type {TaskSummary[]} */
let tasks = [];
/** Where the next page begins, how many pages are shown, and for which search. */
let shown = { next: "", pages: 1, query: "" };

export function sidebar() {
	element.append(
		h("div", "brand", h("img", { src: "icon.svg", alt: "" }), h("strong", "", "handoff"), themeButton(), iconButton("close", "Close the menu", closeDrawer, "narrow-only")),
		h("a", { href: "#/", className: "button new-task" }, icon("plus"), "New task", h("kbd", { ariaHidden: "true" }, "N")),
		h("label", "search", icon("search"), search, h("kbd", { ariaHidden: "true" }, "/")),
		h("nav", { className: "tasks", ariaLabel: "Tasks" }, state, list, more),
		h("nav", { className: "places", ariaLabel: "Pages" },
			...["Sessions", "Tickets", "Usage", "Settings"].map((name) => h("a", { href: `#/${name.toLowerCase()}` }, icon(name.toLowerCase()), name))),
	);
	addEventListener("hashchange", markCurrent);
	addEventListener("keydown", shortcut);
	addEventListener("click", ({ target }) => target instanceof Element && (target === document.body || target.closest(".sidebar a")) && closeDrawer());
	// A search costs more than a list, so polling does not repeat it.
	const poll = debounce((signal) => document.hidden || search.value || refresh(signal), 0);
	addEventListener("taskchange", poll);
	setInterval(poll, pollInterval);
	refresh();
	return element;
}

function closeDrawer() {
	document.body.classList.remove("drawer");
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
	if (event.key === "Escape" && !event.defaultPrevented) {
		closeDrawer();
		if (event.target === document.querySelector(".composer textarea")) document.querySelector("main")?.focus();
	}
	const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
	if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
	if (event.key === "n") location.hash = "#/";
	if (event.key === "/") {
		event.preventDefault();
		document.body.classList.add("drawer");
		search.focus();
	}
}

/** Reads the first page again. @param {AbortSignal} [signal] */
async function refresh(signal) {
	const query = search.value.trim();
	try {
		const first = await get(path`tasks?q=${query}`, signal);
		const keepOlder = shown.pages > 1 && shown.query === query;
		if (!keepOlder) shown = { next: first.next, pages: 1, query };
		show([...first.tasks, ...(keepOlder ? tasks : [])]);
	} catch (error) {
		if (!signal?.aborted) renderList(state, [String(error)], () => notice(error));
	}
}

async function loadMore() {
	const requested = shown;
	requested.pages++;
	const older = await get(path`tasks?q=${requested.query}&before=${requested.next}`).catch(() => null); // the next poll shows the error
	if (!older || requested !== shown) return;
	shown.next = older.next;
	show([...tasks, ...older.tasks]);
}

/** @param {TaskSummary[]} summaries If a task is listed twice, the first entry is used. */
function show(summaries) {
	tasks = summaries.filter((task, i) => summaries.findIndex((other) => other.id === task.id) === i);
	const focused = list.querySelector(":focus")?.getAttribute("href");
	renderList(list, tasks.map((task) => ({ ...task, age: ago(task.updated_at) })), row);
	[...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
	renderList(state, tasks.length > 0 ? [] : [shown.query ? "No task has those words." : "Your tasks will be listed here."], (words) => h("p", "hint", words));
	more.hidden = !shown.next;
	markCurrent();
}

/** @param {TaskSummary & {age: string}} task */
function row(task) {
	return h("a", { href: path`#/task/${task.id}`, className: "task", title: task.title },
		h("span", "title", task.title || task.id),
		task.status !== "success" && statusMark(task.status, task.asking),
		task.snippet && h("span", "snippet", task.snippet),
		h("span", "about", backendTag(task.backend), h("span", "folder", folderName(task.project)), h("span", "age", task.age)));
}

function markCurrent() {
	for (const link of element.querySelectorAll("nav a")) {
		link.ariaCurrent = `${location.hash}/`.startsWith(`${link.getAttribute("href")}/`) ? "page" : null;
	}
}
