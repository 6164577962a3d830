// A task's runs, one after another, from the earliest that is loaded to the latest.

import { h, renderList, setChildren } from "../ui/dom.js";
import { eventView } from "./event.js";
import { requestCard } from "./request.js";
import { actionMarker, delegatedCard, hasMarker, hostNotice, runFooter, runMarker } from "./run.js";

export class Transcript {
	element = h("div", "transcript");
	/** Where the loaded events begin, or null at the start of the task. @type {Update["earlier"]} */
	earlier = null;
	/** How many events have come since the last reset. */
	added = 0;

	/** @type {Conversation | undefined} */
	#task;
	/** @type {Map<string, Section>} */
	#sections = new Map();
	#firstRun = "";

	/** @param {Update} update */
	apply(update) {
		// If nothing happened while the page was disconnected, keep the reader's scroll position.
		if (update.reset && this.#task && !this.#task.busy && JSON.stringify(update.task?.runs) === JSON.stringify(this.#task.runs)) update = { ...update, reset: false, excerpts: [] };
		this.#task = update.task ?? this.#task;
		if (update.reset) {
			for (const section of this.#sections.values()) section.clear();
			[this.earlier, this.#firstRun, this.added] = [update.earlier, update.excerpts[0].run, 0];
		}
		for (const { run, events } of update.excerpts) {
			for (const event of events) this.#section(run).put(event);
			this.added += events.filter((event) => !event.partial).length;
		}
		if (update.task || update.reset) this.#layOut();
	}

	/** @param {Update} page The page that ends at `earlier`. */
	prepend(page) {
		for (const { run, events } of page.excerpts) {
			for (const event of events) this.#section(run).put(event);
		}
		[this.earlier, this.#firstRun] = [page.earlier, page.excerpts[0].run];
		this.#layOut();
	}

	/** @param {string} run */
	#section(run) {
		const section = this.#sections.get(run) ?? new Section(this.#task?.runs.find(({ id }) => id === run)?.cwd ?? "");
		this.#sections.set(run, section);
		return section;
	}

	#layOut() {
		if (!this.#task) return;
		const { runs, delegated, origin } = this.#task;
		const read = runs.findIndex((run) => run.id === this.#firstRun);
		setChildren(this.element, runs.flatMap((run, i) => {
			if (i < read && run.ended_at) return [];
			const section = this.#section(run.id);
			const from = i >= read && this.earlier?.run !== run.id ? { backend: runs[i - 1]?.backend ?? origin, host: runs[i - 1]?.host } : null;
			section.showRun(run, from, delegated.filter((other) => (other.beside ?? other.parent) === run.id));
			return [section.element];
		}));
	}
}

/** One run: how it began, its events, what it waits for, how it ended, and the tasks that it started. */
class Section {
	#marker = h("div");
	#events = h("div", "events");
	#request = h("div");
	#away = h("div");
	#footer = h("div");
	#delegated = h("div", "stack");
	#actions = h("div", "stack");
	element = h("section", "run", this.#marker, this.#events, this.#request, this.#away, this.#footer, this.#delegated, this.#actions);
	/** The element of each event, by its place. @type {Map<number, HTMLElement>} */
	#views = new Map();
	#folder;

	/** @param {string} folder The run's working directory. */
	constructor(folder) {
		this.#folder = folder;
	}

	/** @param {Run} run @param {{backend: string, host?: string} | null} from What worked before it, or null if the run's start is not loaded. @param {Run[]} delegated */
	showRun(run, from, delegated) {
		this.element.classList.toggle("unsent", Boolean(run.unsent));
		this.element.classList.toggle("ended", Boolean(run.ended_at));
		renderList(this.#marker, from && hasMarker(run) ? [{ from, state: [run.checkpoint, run.takeover, run.replaced] }] : [], (item) => runMarker(run, item.from));
		renderList(this.#request, run.pending ? [run.pending] : [], (pending) => requestCard(run, pending));
		renderList(this.#away, run.host_error && !run.ended_at ? [run.host_error] : [], () => hostNotice(run));
		const errors = run.failure ? this.#hideLastErrors() : [];
		renderList(this.#footer, run.pending ? [] : [[run, errors]], () => runFooter(run, errors));
		renderList(this.#delegated, delegated, delegatedCard);
		renderList(this.#actions, run.actions ?? [], actionMarker);
	}

	/** Hides the errors with which the events end, and returns their texts. The run's failure says the same. */
	#hideLastErrors() {
		const texts = [];
		for (let view = this.#events.lastElementChild; view?.matches(".error"); view = view.previousElementSibling) {
			view.toggleAttribute("hidden", true);
			texts.unshift(view.querySelector(".output")?.textContent ?? "");
		}
		return texts;
	}

	clear() {
		this.#events.replaceChildren();
		this.#views.clear();
	}

	/** Puts an event at the place that the server names. @param {PlacedEvent} event */
	put(event) {
		const old = this.#views.get(event.place);
		if (old && event.append) return old.querySelector(".streaming")?.append(event.text ?? "");
		const view = eventView(event, this.#folder);
		view.dataset.place = String(event.place);
		this.#views.set(event.place, view);
		if (old) old.replaceWith(view);
		else this.#events.insertBefore(view, this.#firstAfter(event.place));
	}

	/** Returns the first element with a later place, or null. @param {number} place */
	#firstAfter(place) {
		/** @param {Element | null} view */
		const isLater = (view) => view instanceof HTMLElement && Number(view.dataset.place) > place;
		// A new event usually goes at the end. An earlier page goes near the start.
		let view = isLater(this.#events.lastElementChild) ? this.#events.firstElementChild : null;
		while (view && !isLater(view)) view = view.nextElementSibling;
		return view;
	}
}
