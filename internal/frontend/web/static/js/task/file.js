// One changed file: its names, its mode, and its diff.

import { diffStat, diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { withCodeSpans } from "../ui/notice.js";
import { badge } from "../ui/status.js";
import { step } from "./event.js";

/** A file with more changed lines begins folded. */
const unfoldedLines = 300;

/** @param {FileDiff} file @param {string} task @param {boolean} mayUnfold */
export function fileView(file, task, mayUnfold) {
	const line = [
		h("code", "what", file.old_path && `${file.old_path} → `, file.path),
		file.applied && badge("applied", "good"),
		file.mode && file.mode !== file.old_mode && badge(`mode ${file.old_mode} → ${file.mode}`),
		(file.kind !== "modified" || !file.mode || file.hunks) && badge(file.kind),
		file.binary && badge("binary"),
		diffStat(file),
	];
	const body = () => h("div", "", file.hunks && diffView(file.hunks),
		file.cut && h("p", "output hint", ...withCodeSpans(`The rest is too long to show here. See it with \`handoff diff ${task} --task\`.`)));
	const open = mayUnfold && !file.cut && file.added + file.removed <= unfoldedLines;
	return h("div", "event edit file", step("edit", line, Boolean(file.hunks || file.cut) && body, open));
}
