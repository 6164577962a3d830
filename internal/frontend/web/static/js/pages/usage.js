// What the runs, or all sessions, have spent, by day and backend.

import { get, path } from "../api.js";
import { backendTag } from "../choices.js";
import { segmentedControl } from "../ui/button.js";
import { describeCost } from "../ui/cost.js";
import { fill, h } from "../ui/dom.js";
import { cost, count, tokens, total } from "../ui/format.js";
import { empty, intro, loaded, page } from "../ui/page.js";
import { chart } from "./chart.js";

/** @typedef {import("./chart.js").Measure} Measure */

/** @type {Measure} */
const number = { of: (row) => row.runs, format: count };

/** @type {Record<string, Measure>} */
const amounts = {
	Tokens: { of: tokens, format: count },
	Cost: { of: (row) => row.cost_usd, format: cost },
};

/** @type {Record<string, string>} */
const priceSources = { backend: "the backend's price", table: "the price table", harness: "the harness's figure" };

/** @type {Record<string, Measure>} */
const columns = {
	Input: { of: (row) => row.input_tokens + row.cache_creation_input_tokens, format: count },
	Output: { of: (row) => row.output_tokens, format: count },
	"Cache read": { of: (row) => row.cache_read_input_tokens, format: count },
};

/** @type {import("../main.js").View} */
export default function usage(_, signal) {
	let days = 30;
	let measure = "Tokens";
	let sessions = false;
	const report = loaded(async () => {
		const [counted, route] = [sessions ? "Sessions" : "Runs", path`usage?days=${days}&sessions=${sessions}`];
		/** @type {Usage[]} */
		const rows = await get(route, signal);
		if (rows.length === 0) return [empty("usage", `No ${counted.toLowerCase()} in the last ${days} days`, "Their tokens and cost will be counted here.")];
		// A session that lasted several days is in several rows.
		/** @type {Usage[]} */
		const totals = counted === "Sessions" ? await get(`${route}&by=backend`, signal) : rows;
		/** @type {Record<string, Measure>} */
		const measures = { ...amounts, [counted]: number };
		const backends = Array.from(new Set(rows.map((row) => row.backend))).toSorted();
		const plot = h("div");
		const draw = (/** @type {string} */ name) => fill(plot, chart(rows, backends, days, measures[(measure = name)]));
		draw(measure in measures ? measure : counted);
		return [
			h("div", "tiles", ...Object.entries(measures).map(([name, one]) => tile(name, one, totals))),
			h("div", "card plot", h("div", "caption", h("div", "facts", ...backends.map((name) => backendTag(name))), segmentedControl("Measure", Object.keys(measures), measure, draw)), plot),
			table(counted, totals, backends),
		];
	});
	const scope = segmentedControl("Scope", ["handoff's runs", "All sessions"], "handoff's runs", (choice) => {
		sessions = choice === "All sessions";
		report.reload();
	});
	const period = segmentedControl("Period", ["7 days", "30 days", "90 days"], "30 days", (choice) => {
		days = parseInt(choice, 10);
		report.reload();
	});
	return page("Usage", intro("A cost comes from the backend's price, the price table or the harness. A notional one was covered by a subscription.", scope, period), report.element);
}

/** @param {string} name @param {Measure} measure @param {Usage[]} rows */
function tile(name, { of, format }, rows) {
	const { amount, notes } = name === "Cost" ? describeCost(rows) : { amount: format(total(rows, of)), notes: "" };
	return h("div", "card figure", h("span", "", name), h("strong", "", amount || "-"), notes && h("small", "", notes));
}

/** @param {string} counted @param {Usage[]} rows @param {string[]} backends */
function table(counted, rows, backends) {
	return h("div", "card table", h("table", "",
		h("thead", "", h("tr", "", ...["Backend", counted, ...Object.keys(columns), "Cost", "Price from"].map((name) => h("th", "", name)))),
		h("tbody", "", ...backends.map((backend) => tableRow(backend, rows.filter((row) => row.backend === backend))))));
}

/** @param {string} backend @param {Usage[]} rows */
function tableRow(backend, rows) {
	const sources = Object.keys(priceSources).filter((source) => rows.some((row) => row.cost_sources.includes(source)));
	const { amount, notes } = describeCost(rows);
	const caveats = notes.split(", ").filter((note) => note && !sources.includes(note));
	return h("tr", "", h("th", "", backendTag(backend)),
		...[number, ...Object.values(columns)].map(({ of, format }) => h("td", "", format(total(rows, of)))),
		h("td", "", caveats.length > 0 ? `${amount} (${caveats.join(", ")})` : amount || "-"),
		h("td", "", sources.map((source) => priceSources[source]).join(", ") || "-"));
}
