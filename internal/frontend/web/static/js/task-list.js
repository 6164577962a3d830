// The sidebar's tasks: first those that the person is not finished with, then the history, or the tasks and sessions that a search found.

import { debounce, get, oneAtATime, path, post } from "./api.js";
import { backendTag } from "./choices.js";
import { refreshStatus, status, statusOf, waitsForPerson } from "./status.js";
import { button } from "./ui/button.js";
import { diffStat } from "./ui/diff.js";
import { h, renderList } from "./ui/dom.js";
import { ago, folderName, plural } from "./ui/format.js";
import { notice } from "./ui/notice.js";
import { stateMark, statusMark } from "./ui/status.js";

const pollInterval = 2000;

/** @typedef {{open?: TaskStatus, past?: TaskSummary, age?: string}} TaskEntry A task, from the status, the history or both. */
/** @typedef {{heading: string} | {stopped: number} | {session: Session} | TaskEntry} Entry */

export class TaskList {
	#list = h("div", "task-list");
	#state = h("div", "list-state");
	#more = Object.assign(button("quiet small", () => this.#loadMore(), "Show older tasks"), { hidden: true });
	element = h("nav", { className: "tasks", ariaLabel: "Tasks" }, this.#list, this.#state, this.#more);

	#search;
	#onrender;
	/** The history, or the results of a search. @type {TaskSummary[]} */
	#tasks = [];
	/** Where the next page begins, how many pages are shown, and for which search. It is unset until the first has come. @type {{next: string, pages: number, query: string} | undefined} */
	#shown;
	/** The sessions outside handoff that a search found. @type {{query: string, found: Session[]}} */
	#sessions = { query: "", found: [] };
	/** @type {string | undefined} */
	#problem;

	/** @param {HTMLInputElement} search @param {() => void} onrender */
	constructor(search, onrender) {
		this.#search = search;
		this.#onrender = onrender;
		const refresh = oneAtATime(() => this.#refresh());
		search.addEventListener("input", debounce((signal) => this.#refresh(signal)));
		search.addEventListener("input", debounce((signal) => this.#searchSessions(signal), 400));
		addEventListener("statuschange", () => {
			this.#render();
			if (this.#shown) refresh();
		});
		// A search costs more than a list, so only a change of status repeats it.
		const poll = () => document.hidden || search.value || refresh();
		addEventListener("taskchange", poll);
		setInterval(poll, pollInterval);
		this.#render();
		refresh();
	}

	/** Reads the first page again. @param {AbortSignal} [signal] */
	async #refresh(signal) {
		const query = this.#search.value.trim();
		try {
			const first = await get(path`tasks?q=${query}`, signal);
			if (query !== this.#search.value.trim()) return;
			const keepOlder = this.#shown && this.#shown.pages > 1 && this.#shown.query === query;
			if (!keepOlder) this.#shown = { next: first.next, pages: 1, query };
			[this.#tasks, this.#problem] = [unique([...first.tasks, ...(keepOlder ? this.#tasks : [])]), undefined];
		} catch (error) {
			if (signal?.aborted) return;
			this.#problem = error instanceof Error ? error.message : String(error);
		}
		this.#render();
	}

	/** The tasks do not wait for this, since the first search has to read every session. @param {AbortSignal} signal */
	async #searchSessions(signal) {
		const query = this.#search.value.trim();
		/** @type {Session[]} */
		const found = query ? await get(path`sessions?all=true&q=${query}`, signal).catch(() => []) : []; // the search of tasks reports a bad query
		if (signal.aborted) return;
		this.#sessions = { query, found: found.filter(({ task }) => !task) };
		this.#render();
	}

	async #loadMore() {
		const requested = this.#shown;
		if (!requested) return;
		requested.pages++;
		const older = await get(path`tasks?q=${requested.query}&before=${requested.next}`);
		if (requested !== this.#shown) return;
		requested.next = older.next;
		this.#tasks = unique([...this.#tasks, ...older.tasks]);
		this.#render();
	}

	/** During a search, only a task whose agent waits for an answer stays above the results. @returns {Entry[]} */
	#entries() {
		const searching = Boolean(this.#shown?.query);
		const above = status.tasks.filter(({ state }) => !searching || state === "needs-you");
		// A review is a step of the task that it reviews, and is shown there.
		const below = this.#tasks.filter(({ id, review_of: reviewed }) => !above.some(({ task }) => task === id) && (searching || !reviewed));
		const stopped = searching ? 0 : status.tasks.filter((task) => task.stopped).length;
		/** @param {TaskStatus} open */
		const openEntry = (open) => ({ open, past: searching ? this.#tasks.find(({ id }) => id === open.task) : undefined });
		return [
			...(stopped > 0 ? [{ stopped }] : []),
			...group("Waiting for you", above.filter(waitsForPerson).map(openEntry)),
			...group("In progress", above.filter((task) => !waitsForPerson(task)).map(openEntry)),
			...group(searching ? "Tasks" : "Earlier", below.map((past) => ({ past, open: statusOf(past.id), age: ago(past.updated_at) }))),
			...group("Other sessions", this.#sessions.query === this.#shown?.query ? this.#sessions.found.map((session) => ({ session })) : []),
		];
	}

	#render() {
		const focused = this.#list.querySelector("a:focus")?.getAttribute("href");
		renderList(this.#list, this.#entries(), entryView);
		[...this.#list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
		const hint = this.#shown?.query ? "No task has those words." : "Your tasks will be listed here.";
		if (this.#problem) renderList(this.#state, [this.#problem], notice);
		else renderList(this.#state, this.#shown && this.#tasks.length === 0 ? [hint] : [], (words) => h("p", "hint", words));
		this.#more.hidden = !this.#shown?.next;
		this.#onrender();
	}
}

/** Keeps the first entry of each task. @param {TaskSummary[]} tasks */
const unique = (tasks) => tasks.filter((task, i) => tasks.findIndex((other) => other.id === task.id) === i);

/** @param {string} heading @param {Entry[]} entries @returns {Entry[]} */
const group = (heading, entries) => (entries.length > 0 ? [{ heading }, ...entries] : []);

/** @param {Entry} entry */
function entryView(entry) {
	if ("heading" in entry) return h("h2", "", entry.heading);
	if ("stopped" in entry) return stoppedCard(entry.stopped);
	return "session" in entry ? sessionRow(entry.session) : taskRow(entry);
}

/** @param {number} count */
function stoppedCard(count) {
	return h("div", "card stopped", h("p", "", `A restart or a crash stopped ${plural(count, "task")}.`), button("small", () => post("retry").finally(refreshStatus), "Retry all"));
}

/** @param {Session} session */
function sessionRow({ session_id: id, title, harness, cwd, snippet, updated_at: updated }) {
	return h("a", { href: path`#/sessions/${id}`, className: "task", title },
		h("span", "title", title || id), snippet && h("span", "snippet", snippet),
		h("span", "about", h("span", "", harness), h("span", "folder", folderName(cwd)), h("span", "age", ago(updated))));
}

/** @param {TaskEntry} entry */
function taskRow({ open, past, age }) {
	const [id, folder] = [open?.task ?? past?.id ?? "", open?.folder ?? past?.project ?? ""];
	const { title = "", backend = "", host } = open ?? past ?? {};
	const mark = open ? stateMark(open) : past && past.status !== "success" && statusMark(past.status, past.asking);
	return h("a", { href: path`#/task/${id}`, className: "task", title: open?.reason ? `${title}\n${open.reason}` : title },
		h("span", "title", title || id), mark,
		past?.snippet && h("span", "snippet", past.snippet),
		h("span", "about", backendTag(backend, host), h("span", "folder", folderName(folder)), open ? diffStat(open) : h("span", "age", age)));
}
