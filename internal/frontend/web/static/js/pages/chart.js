// A bar for each day, stacked by backend.

import { colourOf } from "../choices.js";
import { h } from "../ui/dom.js";
import { day, total } from "../ui/format.js";

/** @typedef {{of: (row: Usage) => number, format: (amount: number) => string}} Measure */

/** The smallest round number that is at least amount, and whose half is round too. @param {number} amount */
function axisMaximum(amount) {
	const unit = 10 ** Math.floor(Math.log10(amount || 1));
	return unit * ([2, 4, 6, 8].find((n) => n * unit >= amount) ?? 10);
}

/** The middle of a row's day, or the present time if there is no row. @param {Usage | undefined} row */
const noon = (row) => (row ? new Date(`${row.day}T12:00`).getTime() : Date.now());

/** @param {Usage[]} rows Newest first. @param {string[]} backends @param {number} length In days, up to today. @param {Measure} measure */
export function chart(rows, backends, length, { of, format }) {
	// The rows have the server's dates, which may be a day ahead of the browser's or behind them.
	const latestEnd = new Date(noon(rows.at(-1)));
	latestEnd.setDate(latestEnd.getDate() + length - 1);
	const end = Math.max(noon(rows[0]), Math.min(Date.now(), latestEnd.getTime()));
	const days = Array.from({ length }, (_, i) => {
		const date = new Date(end);
		date.setDate(date.getDate() + i + 1 - length);
		const key = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
		return { name: day(date), own: backends.flatMap((backend) => rows.filter((row) => row.day === key && row.backend === backend)) };
	});
	const top = axisMaximum(Math.max(...days.map(({ own }) => total(own, of))));
	const bars = days.map(({ name, own }) => {
		const title = [name, ...own.map((row) => `${row.backend}: ${format(of(row))}`)].join("\n");
		return h("div", { className: "day", title, role: "img", ariaLabel: title, ariaHidden: own.length > 0 ? null : "true" }, ...own.map((row) => {
			const piece = h("div");
			Object.assign(piece.style, { height: `${(100 * of(row)) / top}%`, background: colourOf(row.backend) });
			return piece;
		}));
	});
	return h("div", "chart",
		h("div", "amounts", ...[top, top / 2, 0].map((amount) => h("span", "", format(amount)))),
		h("div", "days", ...bars),
		h("div", "dates", ...days.map(({ name }, i) => h("span", "", (length - 1 - i) % Math.ceil(length / 4) === 0 && name))));
}
