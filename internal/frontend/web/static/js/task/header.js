// The bar above a task: what it is, what it has spent, and its buttons.

import { path } from "../api.js";
import { backendTag } from "../choices.js";
import { button } from "../ui/button.js";
import { costOfRuns } from "../ui/cost.js";
import { fill, h, renderList } from "../ui/dom.js";
import { count, tokens, total } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { setTitle, topBar } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { openChanges, openSwitch } from "./dialogs.js";

export class Header {
	#heading = h("div", "heading");
	#reason = h("span", "hint reason");
	#actions = h("div");
	element = topBar(this.#heading, this.#reason, this.#actions);

	/** @type {Conversation | undefined} */
	#task;

	/** @param {Conversation} task */
	show(task) {
		this.#task = task;
		const { runs, folder, host, busy, worktree } = task;
		const [first, last] = [runs[0], runs[runs.length - 1]];
		const [used, spent] = [total(runs, (run) => tokens(run.usage)), costOfRuns(runs)];
		const origin = first.beside ?? first.parent;
		setTitle(first.title);
		fill(this.#heading, h("h1", { title: first.title }, first.title), h("div", "facts",
			backendTag(last.backend, host), h("span", { className: "folder", title: folder }, folder), worktree && badge("worktree"), h("span", "wide-only", first.id),
			used > 0 && h("span", "wide-only", `${count(used)} tokens`), spent && h("span", "wide-only", spent),
			origin && h("a", { href: path`#/task/${origin}` }, `from ${origin}`)));
		fill(this.#reason, busy && `No switch yet: ${busy}`);
		renderList(this.#actions, [{ busy, from: last.backend, host }], ({ from }) => h("div", "controls",
			first.rivals && h("a", { className: "button", href: path`#/compare/${first.id}` }, icon("compare"), h("span", "label", "Compare")),
			button("", () => openChanges(this.#task ?? task), icon("diff"), h("span", "label", "Changes")),
			Object.assign(button("", () => openSwitch({ source: first.id, from, host }), icon("switch"), h("span", "label", "Switch")), { disabled: Boolean(busy) })));
	}
}
