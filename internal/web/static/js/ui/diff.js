// Shows unified hunks, with line numbers and the count of lines added and removed.

import { h } from "./dom.js";

/** @param {string} patch One file's. */
function hunkLines(patch) {
	const lines = patch.replace(/\n$/, "").split("\n");
	return lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith("@@"))));
}

/** @param {string} patch */
export function diffStat(patch) {
	const [added, removed] = ["+", "-"].map((sign) => hunkLines(patch).filter((line) => line[0] === sign).length);
	return h("span", "stat", added > 0 && h("span", "added", `+${added}`), removed > 0 && h("span", "removed", `−${removed}`));
}

/** @param {string} patch */
export function diffView(patch) {
	const rows = h("div");
	let [before, after] = [NaN, NaN];
	for (const line of hunkLines(patch)) {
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
