// The pending tickets of the folder and of its projects.

import { get, post } from "../api.js";
import { choices } from "../choices.js";
import { loadDraft, saveDraft } from "../task/draft.js";
import { button } from "../ui/button.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { ago, folderName } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";
import { toast, withCodeSpans } from "../ui/notice.js";
import { empty, intro, loaded, page } from "../ui/page.js";
import { badge } from "../ui/status.js";

const shownSteps = 3;

/** @type {import("../main.js").View} */
export default function tickets(_, signal) {
	const list = loaded(async () => {
		/** @type {Ticket[]} */
		const pending = await get("tickets", signal);
		if (pending.length === 0) return [empty("tickets", "No pending tickets", "Before you stop, ask your agent for a handoff ticket, or run `handoff ticket create`.")];
		return pending.map((ticket) => card(ticket, list.reload));
	});
	return page("Tickets", intro(`Notes left in ${choices.cwd} for the next session. Each is consumed once.`), list.element);
}

/** @param {Ticket} ticket @param {() => Promise<void>} reload */
function card(ticket, reload) {
	const title = ticket.description.replace(/^\[handoff\] /, "") || folderName(ticket.path);
	function start() {
		const draft = loadDraft("");
		// The first line becomes the task's title, and must not be read as a command.
		const text = `${/^[/@]/.test(title) ? "Ticket: " : ""}${title}\n\n${ticket.start_prompt}`;
		// An earlier ticket is replaced, even if it was edited. What was typed around it is kept.
		const earlier = draft.ticket ?? "";
		const typed = draft.prompt.includes(earlier) ? draft.prompt.replace(earlier, "").trim() : "";
		saveDraft("", { ...draft, prompt: `${text}\n\n${typed}`.trim(), ticket: text, id: undefined, cwd: ticket.project === "." ? choices.cwd : `${choices.cwd}/${ticket.project}` });
		location.hash = "#/";
	}
	async function copy() {
		await navigator.clipboard.writeText(ticket.start_prompt);
		toast("The start prompt is copied.");
	}
	async function consume() {
		const { path, drift } = await post("tickets/consume", { path: ticket.path });
		toast([`Consumed. To undo that, run \`handoff ticket reopen ${folderName(path)}\` in its folder.`, ...(drift ?? [])].join("\n"), drift?.length ? "warn" : "good");
		await reload();
	}
	return h("article", "card ticket",
		h("h2", "", title, ticket.stale && badge("stale", "warn")),
		h("div", "facts", ticket.project !== "." && h("span", "", ticket.project), h("span", "", folderName(ticket.path)), h("span", "", ago(ticket.updated_at))),
		ticket.next.length > 0 && h("ol", "", ...ticket.next.slice(0, shownSteps).map((next) => h("li", "", ...withCodeSpans(next)))),
		h("div", "controls",
			ticket.start_prompt && button("primary", start, "Draft a task"),
			button("", () => openDialog(title, "large", h("div", { className: "body", tabIndex: 0 }, markdownView(ticket.markdown))), "Read"),
			ticket.start_prompt && button("", copy, icon("copy"), "Copy prompt"),
			button("quiet", consume, "Consume")));
}
