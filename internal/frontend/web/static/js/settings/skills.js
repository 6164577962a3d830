// The skills in every harness's folders, and the place to drop a new one.

import { call, get, path, post } from "../api.js";
import { choices } from "../choices.js";
import { button, iconButton, toggle } from "../ui/button.js";
import { checkField, confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice, withCodeSpans } from "../ui/notice.js";
import { empty, intro, loaded } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { scopeFields } from "./fields.js";
import { chosenFiles, droppedFiles, encode } from "./upload.js";

/** @type {import("./settings.js").Tab} */
export function skills(harnesses, signal) {
	let limits = { max_files: 0, max_size: 0 };
	const list = loaded(async () => {
		/** @type {typeof limits & {skills: Skill[]}} */
		const answer = await get("skills", signal);
		limits = answer;
		zone.hidden = false;
		if (answer.skills.length === 0) return [empty("plan", "No skills yet", "Skills in any harness's own folders are listed here too.")];
		const groups = new Map(answer.skills.map(({ name, scope }) => [`${scope} ${name}`, answer.skills.filter((copy) => copy.name === name && copy.scope === scope)]));
		return [h("div", "card rows", ...Array.from(groups.values(), (copies) => row(copies, list.reload, (message) => fill(outcome, notice(message, "good")))))];
	});
	const { element: whom, scope } = scopeFields(harnesses.filter((harness) => harness.skills), "Every installed harness");
	const replace = h("input", { type: "checkbox" });
	const outcome = h("div", "problem");

	/** @param {AsyncIterable<import("./upload.js").Upload> | Iterable<import("./upload.js").Upload>} files */
	async function install(files) {
		try {
			/** @type {Skill[]} */
			const added = await post("skills", { ...scope(), replace: replace.checked, files: await encode(files, limits) });
			fill(outcome, notice(`Installed ${added[0].name} for ${added.flatMap((skill) => skill.harnesses).join(", ")}.`, "good"));
			await list.reload();
		} catch (error) {
			fill(outcome, notice(error));
		}
	}

	const [file, folder] = [{ accept: ".md,.markdown" }, { webkitdirectory: true }].map((kind) => {
		const input = h("input", { type: "file", hidden: true, ...kind });
		input.addEventListener("change", () => install(chosenFiles(input)));
		return input;
	});
	const zone = h("div", { className: "dropzone", hidden: true }, icon("upload"), h("p", "", ...withCodeSpans("Drop a Markdown file, or a folder that has a `SKILL.md`")),
		h("div", "controls", button("", () => file.click(), "Choose a file"), button("", () => folder.click(), "Choose a folder"), file, folder), whom,
		checkField("Replace a skill of the same name", replace));
	for (const type of ["dragover", "dragleave", "drop"]) zone.addEventListener(type, () => zone.classList.toggle("over", type === "dragover"));
	zone.addEventListener("drop", ({ dataTransfer }) => dataTransfer && install(droppedFiles(dataTransfer)));
	return [intro("Turning a skill off moves it to where no harness looks."), zone, outcome, list.element];
}

/** @param {Skill[]} copies One skill's global copies, or those in the project. @param {() => Promise<void>} reload @param {(message: string) => void} report */
function row(copies, reload, report) {
	const { name, description } = copies[0];
	const inProject = copies[0].scope === "project";
	const [scope, label] = inProject ? [{ project: choices.cwd }, `${name} in this project`] : [{ global: true }, name];
	const remove = () => confirmFirst(`Remove ${label}?`, "It is moved to a folder that no harness reads.", "Remove", async () => {
		/** @type {string[]} */
		const kept = await call("DELETE", path`skills/${name}`, { body: scope });
		report(`Removed ${label}. It is kept in ${kept.join(" and ")}.`);
		await reload();
	});
	const on = copies.some((copy) => copy.enabled);
	const linked = copies.every((copy) => copy.linked);
	return h("div", "row",
		h("div", "",
			h("strong", "name", name, inProject && badge("project"), linked && badge("linked, so read-only")),
			h("p", "summary", description || "It has no description, so agents cannot tell when to use it."),
			h("div", "facts", ...copies.map((copy) => h("span", { title: copy.harnesses.join(", ") }, copy.folder, on && !copy.enabled && " (off)")))),
		h("div", "controls",
			Object.assign(toggle(label, on, (enabled) => call("PUT", path`skills/${name}`, { body: { ...scope, enabled } }).then(reload)), { disabled: linked }),
			!linked && iconButton("trash", `Remove ${label}`, remove)));
}
