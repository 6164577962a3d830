// Sessions begun outside handoff: the list, and the page of one session with its Switch button.

import { debounce, get, path } from "../api.js";
import { backendTag, choices } from "../choices.js";
import { checkpointView } from "../task/checkpoint.js";
import { openSwitch } from "../task/switch.js";
import { button, segmentedControl } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { ago } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, intro, loaded, page } from "../ui/page.js";
import { badge } from "../ui/status.js";

/** @type {import("../main.js").View} */
export default (id, signal) => (id ? page("Session", loaded(() => one(id, signal)).element) : all(signal));

/** @param {AbortSignal} signal */
function all(signal) {
	let everywhere = false;
	const list = loaded(async () => {
		/** @type {Session[]} */
		const sessions = await get(path`sessions?all=${everywhere}&q=${search.value}`, signal);
		if (sessions.length > 0) return [h("div", "card rows", ...sessions.map(row))];
		if (search.value.trim()) return [await nothingFound(search.value, everywhere, signal)];
		return [empty("sessions", everywhere ? "No sessions yet" : `No sessions in ${choices.cwd}`, "Work in an agent's own interface, and its session will be listed here.")];
	});
	const search = h("input", { type: "search", placeholder: "Search sessions", ariaLabel: "Search sessions", oninput: debounce(list.reload, 300) });
	const folders = segmentedControl("Folders", ["This folder", "All folders"], "This folder", (choice) => {
		everywhere = choice === "All folders";
		list.reload();
	});
	return page("Sessions", intro("Conversations begun outside handoff. Switching from one makes it a new task.", search, folders), list.element);
}

/** @param {string} words @param {boolean} everywhere @param {AbortSignal} signal */
async function nothingFound(words, everywhere, signal) {
	/** @type {Session[]} */
	const elsewhere = everywhere ? [] : await get(path`sessions?all=true&q=${words}`, signal);
	if (elsewhere.length > 0) return empty("search", "No session in this folder has those words", "Other folders have matches: choose All folders.");
	return empty("search", "No session has those words", "What was said, commands, edited paths and error lines are searched.");
}

/** @param {Session} session */
function row({ session_id: id, title, harness, cwd, updated_at: updated, task, role, snippet }) {
	return h("a", { className: "row", href: task ? path`#/task/${task}` : path`#/sessions/${id}` },
		h("div", "", h("strong", "what", title || id), snippet && h("div", "snippet", `${role}: ${snippet}`),
			h("div", "facts", h("span", "", harness), h("span", "", cwd), h("span", "", ago(updated)))),
		task && badge("Already a task"), icon("right"));
}

/** @param {string} id @param {AbortSignal} signal */
async function one(id, signal) {
	/** @type {Checkpoint} */
	const session = await get(path`sessions/${id}`, signal);
	const { backend, harness = "", model, cwd } = session.source;
	const from = backend ?? harness;
	return [
		h("div", "card row",
			h("div", "", h("strong", "what", session.title || id), h("div", "facts", backendTag(from), model && h("span", "", model), h("span", "", cwd))),
			badge(session.task ? `Part of ${session.task}` : "Becomes a new task", "accent"),
			button("primary", () => openSwitch({ source: id, from, outside: !session.task }), icon("switch"), "Switch")),
		checkpointView(session),
	];
}
