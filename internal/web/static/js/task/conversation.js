// The page of one task: its header, its transcript as it grows, and the composer.

import { get, path } from "../api.js";
import { backendTag } from "../choices.js";
import { button, iconButton } from "../ui/button.js";
import { fill, h, keyed } from "../ui/dom.js";
import { cost, count, tokens } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { setTitle, topBar } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { openChanges } from "./changes.js";
import { Composer } from "./composer.js";
import { subscribe } from "./stream.js";
import { openSwitch } from "./switch.js";
import { Transcript } from "./transcript.js";

/** Past this many events, a transcript that is being followed starts again from its end. */
const maxEvents = 2000;

/** @type {import("../main.js").View} */
export default function conversation(id, signal) {
	const transcript = new Transcript();
	const composer = new Composer(id);
	const heading = h("div", "heading");
	const actions = h("div", "controls");
	const problem = h("div", "problem");
	const earlier = Object.assign(button("small earlier", loadEarlier, "Show earlier"), { hidden: true });
	const scroller = h("div", { className: "scroller", tabIndex: 0, role: "region", ariaLabel: "Conversation" }, h("div", "column", earlier, transcript.element));
	const latest = Object.assign(iconButton("down", "Go to the end", follow, "latest"), { hidden: true });
	let following = true;
	let scrolled = 0;

	function follow() {
		following = latest.hidden = true;
		scroller.scrollTop = scroller.scrollHeight;
	}

	async function loadEarlier() {
		const place = transcript.earlier;
		const page = place && (await get(path`runs/${place.run}/events?before=${place.offset}`));
		if (!page || place !== transcript.earlier) return;
		const fromEnd = scroller.scrollHeight - scroller.scrollTop;
		transcript.prepend(page);
		earlier.hidden = !transcript.earlier;
		scroller.scrollTop = scroller.scrollHeight - fromEnd;
	}

	/** @param {Update} update */
	function receive(update) {
		fill(problem);
		if (update.task) {
			showHeader(update.task, heading, actions);
			composer.follow(update.task);
			dispatchEvent(new Event("taskchange"));
		}
		transcript.apply(update);
		earlier.hidden = !transcript.earlier;
		if (following) follow();
		if (following && transcript.added > maxEvents) restart();
	}

	const restart = subscribe(id, signal, receive, (message) => fill(problem, notice(message)));
	scroller.addEventListener("scroll", () => {
		const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
		following = latest.hidden = atEnd || (following && scroller.scrollTop >= scrolled);
		scrolled = scroller.scrollTop;
		if (scrolled < 200 && !following && !earlier.hidden) earlier.click();
	});
	new ResizeObserver(() => following && follow()).observe(scroller);
	composer.element.addEventListener("sent", follow);
	setTitle(id);
	return h("div", "page", topBar(heading, actions), scroller, h("div", "column dock", latest, problem, composer.element));
}

/** @param {Conversation} task @param {HTMLElement} heading @param {HTMLElement} actions */
function showHeader(task, heading, actions) {
	const [first, last] = [task.runs[0], task.runs[task.runs.length - 1]];
	const sum = (/** @type {(usage: Tokens) => number} */ of) => task.runs.reduce((total, run) => total + of(run.usage), 0);
	const [used, spent] = [sum(tokens), sum((usage) => usage.cost_usd)];
	const origin = first.beside ?? first.parent;
	setTitle((task.runs.some((run) => run.pending) ? "Needs you: " : "") + first.title);
	fill(heading, h("h1", { title: first.title }, first.title), h("div", "facts",
		backendTag(last.backend), h("span", "", task.folder), task.worktree && badge("worktree"), h("span", "wide-only", first.id),
		used > 0 && h("span", "wide-only", `${count(used)} tokens`), spent > 0 && h("span", "wide-only", cost(spent)),
		origin && h("a", { href: path`#/task/${origin}` }, `from ${origin}`)));

	const { busy, worktree } = task;
	keyed(actions, [{ busy, worktree, from: last.backend }], ({ from }) => h("div", "controls",
		busy && h("span", "hint reason", `No switch yet: ${busy}`),
		button("", () => openChanges(first.id, worktree, busy), icon("diff"), h("span", "label", "Changes")),
		Object.assign(button("", () => openSwitch({ source: first.id, from }), icon("switch"), h("span", "label", "Switch")), { disabled: Boolean(busy), title: busy })));
}
