// Shows the page that the address names, beside the sidebar.

import { lazily } from "./api.js";
import { callForAttention } from "./attention.js";
import { refreshChoices } from "./choices.js";
import { keepFilters } from "./filters.js";
import { sidebar } from "./sidebar.js";
import { followStatus } from "./status.js";
import { h } from "./ui/dom.js";
import { notice } from "./ui/notice.js";
import { page } from "./ui/page.js";

/**
 * A view returns a page for the rest of the address. The signal aborts when the person leaves the page.
 * @typedef {(argument: string, signal: AbortSignal) => HTMLElement} View
 */

/** @type {Map<string, () => Promise<{default: View}>>} */
const views = new Map(Object.entries({
	"": () => import("./pages/start.js"),
	task: () => import("./task/conversation.js"),
	compare: () => import("./pages/compare.js"),
	sessions: () => import("./pages/sessions.js"),
	tickets: () => import("./pages/tickets.js"),
	usage: () => import("./pages/usage.js"),
	settings: () => import("./settings/settings.js"),
}));

const main = h("main", { tabIndex: -1 });
let visit = new AbortController();

async function route() {
	visit.abort();
	const { signal } = (visit = new AbortController());
	const [, name = "", argument = ""] = location.hash.split("/");
	main.inert = true; // a click on the page that is being left would undo the move
	let content;
	try {
		const loading = views.get(name)?.();
		const [view] = await Promise.all([loading && lazily(loading), refreshChoices().then(showFrame)]);
		if (signal.aborted) return;
		content = view?.default(decodeURIComponent(argument), signal) ?? page("Not found", notice("There is no such page."));
	} catch (error) {
		content = page("Not available", notice(error));
	}
	for (const dialog of document.querySelectorAll("dialog")) dialog.close();
	if (signal.aborted) return;
	main.replaceChildren(content);
	main.inert = false;
	keepFilters(content);
	if (!document.activeElement?.matches(".sidebar input")) focusPage(); // the person may have begun a search meanwhile
}

/** The sidebar needs the backends' colours, but does not wait for the page's modules. */
function showFrame() {
	if (!main.isConnected) document.body.append(h("button", { className: "skip button", onclick: focusPage }, "Skip to the page"), sidebar(), main);
}

function focusPage() {
	const field = matchMedia("(pointer: coarse)").matches ? null : main.querySelector("textarea"); // on a touch screen, focus would open the keyboard
	(field ?? main).focus();
}

addEventListener("hashchange", route);
// Without this, a file dropped outside a drop zone would replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
	addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
route();
callForAttention();
followStatus();
