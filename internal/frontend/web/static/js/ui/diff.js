// Shows unified hunks, with line numbers and the count of lines added and removed.

import { h } from "./dom.js";

/** @param {string} hunks */
const linesOf = (hunks) => hunks.replace(/\n$/, "").split("\n");

/** @param {string} hunks */
export function diffStat(hunks) {
	const [added, removed] = ["+", "-"].map((sign) => linesOf(hunks).filter((line) => line[0] === sign).length);
	return h("span", "stat", added > 0 && h("span", "added", `+${added}`), removed > 0 && h("span", "removed", `−${removed}`));
}

/** @param {string} hunks */
export function diffView(hunks) {
	const rows = h("div");
	let [before, after] = [NaN, NaN];
	for (const line of linesOf(hunks)) {
		const kind = { "+": "added", "-": "removed", "@": "hunk", " ": "same" }[line[0]] ?? "hunk";
		const start = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
		if (start) [before, after] = [Number(start[1]), Number(start[2])];
		const number = kind === "hunk" ? NaN : kind === "removed" ? before : after;
		if (kind === "same" || kind === "removed") before++;
		if (kind === "same" || kind === "added") after++;
		rows.append(h("div", kind, h("span", { className: "number", ariaHidden: "true" }, number > 0 && String(number)), line));
	}
	return h("div", "diff", rows);
}
