// What the runs have spent, by day and backend.

import { get, path } from "../api.js";
import { backendTag } from "../choices.js";
import { segmentedControl } from "../ui/button.js";
import { describeCost, totalCost } from "../ui/cost.js";
import { fill, h } from "../ui/dom.js";
import { cost, count, tokens, total } from "../ui/format.js";
import { empty, intro, loaded, page } from "../ui/page.js";
import { chart } from "./chart.js";

/** @typedef {import("./chart.js").Measure} Measure */

/** @type {Record<string, Measure>} */
const measures = {
	Tokens: { of: tokens, format: count },
	Cost: { of: (row) => row.cost_usd, format: cost },
	Runs: { of: (row) => row.runs, format: count },
};

/** @type {Record<string, Measure>} */
const columns = {
	Runs: measures.Runs,
	Input: { of: (row) => row.input_tokens + row.cache_creation_input_tokens, format: count },
	Output: { of: (row) => row.output_tokens, format: count },
	"Cache read": { of: (row) => row.cache_read_input_tokens, format: count },
};

/** @type {import("../main.js").View} */
export default function usage(_, signal) {
	let days = 30;
	let measure = "Tokens";
	const report = loaded(async () => {
		/** @type {Usage[]} */
		const rows = await get(path`usage?days=${days}`, signal);
		if (rows.length === 0) return [empty("usage", `No runs in the last ${days} days`, "Each run's tokens and cost will be counted here.")];
		const backends = Array.from(new Set(rows.map((row) => row.backend))).toSorted();
		const plot = h("div");
		const draw = (/** @type {string} */ name) => fill(plot, chart(rows, backends, days, measures[(measure = name)]));
		draw(measure);
		return [
			h("div", "tiles", ...Object.keys(measures).map((name) => tile(name, rows))),
			h("div", "card plot", h("div", "caption", h("div", "facts", ...backends.map(backendTag)), segmentedControl("Measure", Object.keys(measures), measure, draw)), plot),
			table(rows, backends),
		];
	});
	const period = segmentedControl("Period", ["7 days", "30 days", "90 days"], "30 days", (choice) => {
		days = parseInt(choice, 10);
		report.reload();
	});
	return page("Usage", intro("A cost comes from the backend's price, the price table or the harness. A notional one was covered by a subscription.", period), report.element);
}

/** @param {string} name @param {Usage[]} rows */
function tile(name, rows) {
	const { of, format } = measures[name];
	const { amount, notes } = name === "Cost" ? describeCost(rows) : { amount: format(total(rows, of)), notes: "" };
	return h("div", "card figure", h("span", "", notes ? `${name} (${notes})` : name), h("strong", "", amount || "-"));
}

/** @param {Usage[]} rows @param {string[]} backends */
function table(rows, backends) {
	return h("div", "card table", h("table", "",
		h("thead", "", h("tr", "", ...["Backend", ...Object.keys(columns), "Cost"].map((name) => h("th", "", name)))),
		h("tbody", "", ...backends.map((backend) => tableRow(backend, rows.filter((row) => row.backend === backend))))));
}

/** @param {string} backend @param {Usage[]} rows */
function tableRow(backend, rows) {
	return h("tr", "", h("th", "", backendTag(backend)),
		...Object.values(columns).map(({ of, format }) => h("td", "", format(total(rows, of)))), h("td", "", totalCost(rows) || "-"));
}
