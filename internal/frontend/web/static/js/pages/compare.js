// The tasks that got the same prompt on several backends, side by side.

import { get, oneAtATime, path } from "../api.js";
import { backendTag } from "../choices.js";
import { statusOf } from "../status.js";
import { fileView } from "../task/file.js";
import { workButtons, workSummary } from "../task/work.js";
import { diffStat } from "../ui/diff.js";
import { fill, h, renderList } from "../ui/dom.js";
import { cost, seconds } from "../ui/format.js";
import { markdownView } from "../ui/markdown.js";
import { notice, toast } from "../ui/notice.js";
import { setTitle, topBar } from "../ui/page.js";
import { badge, spinner, statusLabel, statusMark } from "../ui/status.js";

/** With more files than this, a rival's begin folded. */
const unfoldedFiles = 3;

/** @type {import("../main.js").View} */
export default function compare(id, signal) {
	const heading = h("h1", "", "Compare");
	const problem = h("div", "problem");
	const columns = h("div", "rivals", h("div", "loading", spinner()));
	const refresh = oneAtATime(async () => {
		try {
			/** @type {{title: string, rivals: Rival[]}} */
			const { title, rivals } = await get(path`tasks/${id}/rivals`, signal);
			const entries = await Promise.all(rivals.map((rival) => readEntry(rival, signal)));
			setTitle(`Compare: ${title}`);
			fill(heading, `Compare: ${title}`);
			fill(problem);
			renderList(columns, entries, (entry) => column(entry, refresh));
		} catch (error) {
			fill(problem, notice(error));
			columns.querySelector(":scope > .loading")?.remove();
		}
	});
	for (const type of ["statuschange", "focus"]) addEventListener(type, refresh, { signal });
	setTitle("Compare");
	refresh();
	return h("div", "page", topBar(heading), h("div", "scroller", h("div", "column compare", problem, columns)));
}

/** @typedef {{rival: Rival, asking: boolean, work?: Work, error?: string}} Entry */

/** @param {Rival} rival @param {AbortSignal} signal @returns {Promise<Entry>} */
async function readEntry(rival, signal) {
	const entry = { rival, asking: statusOf(rival.id)?.state === "needs-you" };
	if (isBusy(rival)) return { ...entry, rival: { ...rival, seconds: 0 } };
	return get(path`tasks/${rival.id}/changes`, signal).then((work) => ({ ...entry, work }), (error) => ({ ...entry, error: error.message }));
}

/** @param {Rival} rival */
const isBusy = ({ status }) => ["queued", "running", "waiting"].includes(status);

/** @param {Entry} entry @param {() => Promise<void>} refresh */
function column({ rival, asking, work, error }, refresh) {
	const problem = h("div", "problem", error && notice(error));
	const { buttons, enable } = workButtons(rival.id, {
		async onaction(request) {
			fill(problem);
			await request.catch((cause) => (problem.isConnected ? fill(problem, notice(cause)) : toast(cause, "bad")));
			await refresh();
		},
	});
	enable(work, isBusy(rival));
	const files = work?.files ?? [];
	return h("article", { className: "card rival", ariaLabel: rival.backend },
		h("header", "caption", h("h2", "", backendTag(rival.backend, rival.host)), h("a", { href: path`#/task/${rival.id}`, title: `Open the conversation of ${rival.id}` }, rival.id)),
		h("dl", "", ...Object.entries(facts(rival, asking)).flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value || "-")])),
		h("div", "stack", !work?.outcome && h("div", "controls", ...buttons.toReversed()), problem, work && workSummary(work)),
		h("div", "stack", rival.markdown ? markdownView(rival.markdown) : rival.answer && notice(rival.answer),
			h("div", "events", ...files.map((file) => fileView(file, rival.id, files.length <= unfoldedFiles)))));
}

/** @param {Rival} rival @param {boolean} asking @returns {Record<string, import("../ui/dom.js").Child>} */
function facts(rival, asking) {
	const { status, check, review } = rival;
	const unknownCost = rival.cost_usd > 0 ? `over ${cost(rival.cost_usd)}` : "unknown";
	return {
		Status: h("span", "state", statusMark(status, asking), !asking && statusLabel(status)),
		Check: check && badge(check, check === "passed" ? "good" : "bad"),
		Review: review && badge(review, review === "approved" ? "good" : "bad"),
		Lines: rival.added + rival.removed > 0 && diffStat(rival),
		Time: rival.seconds > 0 && seconds(rival.seconds),
		Cost: !isBusy(rival) && (rival.cost_known ? cost(rival.cost_usd) : unknownCost),
	};
}
