// Shows unified hunks, with line numbers and the count of lines added and removed.

import { h } from "./dom.js";

/** @param {{added?: number, removed?: number}} lines */
export function diffStat({ added = 0, removed = 0 }) {
	return h("span", "stat", added > 0 && h("span", "added", `+${added.toLocaleString("en")}`), removed > 0 && h("span", "removed", `−${removed.toLocaleString("en")}`));
}

/** @param {string} hunks */
export function diffView(hunks) {
	const rows = h("div");
	let [before, after] = [NaN, NaN];
	for (const line of hunks.replace(/\n$/, "").split("\n")) {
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
