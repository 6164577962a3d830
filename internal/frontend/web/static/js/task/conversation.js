// The page of one task: its header, its transcript as it grows, and the composer.

import { get, path } from "../api.js";
import { button, iconButton } from "../ui/button.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/notice.js";
import { setTitle } from "../ui/page.js";
import { Composer } from "./composer.js";
import { Header } from "./header.js";
import { NextStep } from "./next-step.js";
import { subscribe } from "./stream.js";
import { Transcript } from "./transcript.js";

/** If the reader is at the end and more events than this have come, only the last page is kept. */
const maxEvents = 2000;

/** @type {import("../main.js").View} */
export default function conversation(id, signal) {
	const transcript = new Transcript();
	const composer = new Composer(id, signal);
	const nextStep = new NextStep(signal);
	const header = new Header();
	const problem = h("div", "problem");
	const earlier = Object.assign(button("small earlier", loadEarlier, "Show earlier"), { hidden: true });
	const scroller = h("div", { className: "scroller", tabIndex: 0, role: "region", ariaLabel: "Conversation" }, h("div", "column", earlier, transcript.element));
	const goToEnd = Object.assign(iconButton("down", "Go to the end", follow, "latest"), { hidden: true });
	let following = true;
	let scrolled = 0;

	function follow() {
		following = goToEnd.hidden = true;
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
			header.show(update.task);
			composer.follow(update.task);
			nextStep.show(update.task);
			// The listeners make requests, which can wait until the update is painted.
			requestAnimationFrame(() => setTimeout(() => dispatchEvent(new CustomEvent("taskchange", { detail: update.task }))));
		} else if (update.excerpts.some(({ events }) => events.some((event) => !event.partial && event.outcome))) {
			dispatchEvent(new Event("taskwork")); // a command or a tool has ended, and may have changed files
		}
		transcript.apply(update);
		earlier.hidden = !transcript.earlier;
		if (following) follow();
		if (following && transcript.added > maxEvents) restart();
	}

	const restart = subscribe(id, signal, receive, (message) => fill(problem, notice(message)));
	scroller.addEventListener("scroll", () => {
		const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
		following = goToEnd.hidden = atEnd || (following && scroller.scrollTop >= scrolled);
		scrolled = scroller.scrollTop;
		if (scrolled < 200 && !following && !earlier.hidden) earlier.click();
	});
	new ResizeObserver(() => following && follow()).observe(scroller);
	composer.element.addEventListener("sent", follow);
	transcript.element.addEventListener("sidetask", () => composer.beginSideTask());
	setTitle(id);
	return h("div", "page", header.element, scroller, h("div", "column dock", goToEnd, problem, nextStep.element, composer.element));
}
