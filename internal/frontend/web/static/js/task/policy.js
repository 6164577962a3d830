// The options of a new task that most tasks do without. They stay folded, and the fold's line names those that are set.

import { choices } from "../choices.js";
import { status } from "../status.js";
import { checkField, field, select } from "../ui/dialog.js";
import { fill, h, renderList } from "../ui/dom.js";
import { folderName, plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge } from "../ui/status.js";

/** The value of the fallback's field that stands for an empty list. No backend can have this name. */
const noFallback = " ";

export class PolicyFields {
	#usable = choices.backends.filter((backend) => !backend.problem).map(({ name }) => name);
	#check = h("input", { spellcheck: false, placeholder: "npm test" });
	#review = select("review", [["", "None"], ...this.#usable.map(option)]);
	#attempts = h("input", { type: "number", min: "1", max: "100", placeholder: "1" });
	#fallback = select("fallback", [["", "As in the config"], [noFallback, "None"], ...this.#usable.map(option)]);
	#land = h("input", { type: "checkbox" });
	#rivals = h("div", "boxes");
	#after = h("div", "boxes rows");
	#afterGroup = h("fieldset", "", h("legend", "", "Wait for"), h("small", "", "It begins when these have succeeded, and builds on their work."), this.#after);
	#chosen = h("span", "controls");
	element = h("details", "policy", h("summary", "", icon("chevron"), "More options", this.#chosen), h("div", "card fields",
		h("div", "pair", field("Check", this.#check, "A command that must pass when the agent has ended."), field("Reviewer", this.#review, "A backend that must approve the work.")),
		h("div", "pair", field("Attempts", this.#attempts, "With more than one, the agent mends what the check or the reviewer rejects."), field("Fallback", this.#fallback, "Takes over at a usage limit or an outage.")),
		checkField("Land it when it passes", this.#land, "Its commits go on your branch without asking."),
		h("fieldset", "", h("legend", "", "Also try on"), h("small", "", "Each backend gets a task of its own. You compare them, and pick one."), this.#rivals),
		this.#afterGroup));

	#backend = "";
	#onchange;

	/** @param {Policy} policy @param {(policy: Policy) => void} onchange */
	constructor(policy, onchange) {
		this.policy = policy;
		this.#onchange = onchange;
		this.#check.value = policy.check ?? "";
		this.#review.value = policy.review ?? "";
		this.#attempts.value = String(policy.attempts ?? "");
		this.#fallback.value = policy.fallback ? (policy.fallback[0] ?? noFallback) : "";
		this.#land.checked = policy.land ?? false;
		this.element.addEventListener("input", () => this.#read());
	}

	/** The policy to send. A backend is not its own rival. @returns {Policy} */
	get value() {
		return { ...this.policy, rivals: this.policy.rivals?.filter((name) => name !== this.#backend) };
	}

	/** Whether the task gets a worktree whatever else is chosen. */
	get needsWorktree() {
		const { rivals, after, land } = this.value;
		return Boolean(rivals?.length || after?.length || land);
	}

	/** @param {string} backend The one in the composer's picker. */
	show(backend) {
		this.#backend = backend;
		const { rivals = [], after = [] } = this.policy;
		// What is chosen is always listed, so that it can be taken back.
		const backends = Array.from(new Set([...this.#usable, ...rivals])).filter((name) => name !== backend);
		renderList(this.#rivals, backends, (name) => box(name, name, "", rivals));
		const open = status.tasks.filter(({ worktree }) => worktree).map(({ task, title, folder }) => [task, title, `${task} in ${folderName(folder)}`]);
		const tasks = [...open, ...after.filter((id) => !open.some(([task]) => task === id)).map((id) => [id, id, ""])];
		renderList(this.#after, tasks, ([id, title, hint]) => box(id, title, hint, after));
		this.#afterGroup.hidden = tasks.length === 0;
		fill(this.#chosen, ...describe(this.value).map((words) => words && badge(words, "accent")));
	}

	#read() {
		const fallback = this.#fallback.value;
		this.policy = {
			check: this.#check.value.trim() || undefined, review: this.#review.value || undefined, attempts: Number(this.#attempts.value) || undefined,
			fallback: fallback ? [fallback].filter((name) => name !== noFallback) : undefined,
			rivals: checked(this.#rivals), after: checked(this.#after), land: this.#land.checked,
		};
		this.#onchange(this.policy);
	}
}

/** @param {string} name @returns {[string, string]} */
const option = (name) => [name, name];

/** @param {string} value @param {string} label @param {string} hint @param {string[]} chosen */
const box = (value, label, hint, chosen) => checkField(label, h("input", { type: "checkbox", value, checked: chosen.includes(value) }), hint);

/** @param {HTMLElement} boxes */
const checked = (boxes) => Array.from(boxes.querySelectorAll("input")).filter((input) => input.checked).map((input) => input.value);

/** @param {Policy} policy */
function describe({ check, review, attempts, fallback, rivals = [], after = [], land }) {
	return [
		check && "check", review && `review by ${review}`, attempts !== undefined && plural(attempts, "attempt"),
		fallback && (fallback.length > 0 ? `falls back to ${fallback[0]}` : "no fallback"),
		rivals.length > 0 && plural(rivals.length + 1, "backend"), after.length > 0 && `after ${plural(after.length, "task")}`, land && "lands",
	];
}
