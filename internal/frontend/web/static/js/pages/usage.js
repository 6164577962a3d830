// What the runs have spent, by day and backend.

import { get, path } from "../api.js";
import { backendTag } from "../choices.js";
import { segmentedControl } from "../ui/button.js";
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
	Cost: { of: measures.Cost.of, format: (dollars) => (dollars ? cost(dollars) : "not reported") },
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
			h("div", "tiles", ...Object.entries(measures).map(([name, { of, format }]) => h("div", "card figure", h("span", "", name), h("strong", "", format(total(rows, of)))))),
			h("div", "card plot", h("div", "caption", h("div", "facts", ...backends.map(backendTag)), segmentedControl("Measure", Object.keys(measures), measure, draw)), plot),
			table(rows, backends),
		];
	});
	const period = segmentedControl("Period", ["7 days", "30 days", "90 days"], "30 days", (choice) => {
		days = parseInt(choice, 10);
		report.reload();
	});
	return page("Usage", intro("As the harnesses report it. Not all of them report a cost.", period), report.element);
}

/** @param {Usage[]} rows @param {string[]} backends */
function table(rows, backends) {
	return h("div", "card table", h("table", "",
		h("thead", "", h("tr", "", ...["Backend", ...Object.keys(columns)].map((name) => h("th", "", name)))),
		h("tbody", "", ...backends.map((backend) => h("tr", "", h("th", "", backendTag(backend)),
			...Object.values(columns).map(({ of, format }) => h("td", "", format(total(rows.filter((row) => row.backend === backend), of)))))))));
}
