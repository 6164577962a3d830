// The pickers of a run: backend, model, account and access. Each is there only if the harness has the choice.

import { get, path } from "../api.js";
import { backendNamed, backendTag, choices } from "../choices.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { picker } from "../ui/picker.js";

/** @param {string} backend @returns {Promise<import("../ui/picker.js").Option[]>} */
export async function modelOptions(backend) {
	/** @type {Model[]} */
	const models = await get(path`backends/${backend}/models`);
	return models.map(({ id, name }) => ({ value: id, hint: name === id ? "" : name }));
}

export class Options {
	element = h("div", "options");
	/** What the person has chosen. The server settles the rest. @type {{backend: string} & Partial<RunOptions>} */
	chosen = { backend: "" };
	/** What the run gets otherwise, if not the backend's own. @type {RunOptions | undefined} */
	#usual;
	#accountLocked = "";
	#onchange;
	#shown = "";

	/** @param {() => void} onchange */
	constructor(onchange) {
		this.#onchange = onchange;
	}

	/** Forgets the other choices. @param {string} backend */
	reset(backend) {
		this.chosen = { backend };
		this.show(undefined);
	}

	/** @param {RunOptions | undefined} usual @param {string} accountLocked Why the account cannot change. */
	show(usual, accountLocked = "") {
		[this.#usual, this.#accountLocked] = [usual && { model: usual.model, account: usual.account, access: usual.access }, accountLocked];
		const state = JSON.stringify([this.chosen, this.#usual, accountLocked]);
		if (state === this.#shown) return; // a menu may be open
		this.#shown = state;
		const focused = this.element.querySelector(":focus")?.getAttribute("name");
		fill(this.element, ...this.#pickers());
		Array.from(this.element.querySelectorAll("button")).find((button) => button.name === focused)?.focus();
	}

	/** @param {"backend" | keyof RunOptions} option @param {string} value */
	#pick(option, value) {
		if (option === "backend") this.reset(value);
		else this.chosen[option] = value;
		this.show(this.#usual, this.#accountLocked);
		this.#onchange();
	}

	#pickers() {
		const name = this.chosen.backend;
		const backend = backendNamed(name);
		const { model = "", account = "default", access = "" } = { ...(this.#usual ?? backend), ...this.chosen };
		return [
			picker({
				name: "Backend", value: name, face: [name ? backendTag(name) : "No backend"], onpick: (value) => this.#pick("backend", value),
				options: () => choices.backends.map((b) => ({ value: b.name, label: backendTag(b.name), hint: b.problem || b.description || b.title, disabled: Boolean(b.problem) })),
			}),
			backend && !backend.fixed_model && picker({
				name: "Model", value: model, face: [icon("model"), model || "Default model"], open: true, onpick: (value) => this.#pick("model", value),
				options: () => (backend.lists_models ? modelOptions(name) : []),
			}),
			backend && backend.accounts.length > 0 && picker({
				name: "Account", value: account, face: [icon("account"), account], locked: this.#accountLocked, onpick: (value) => this.#pick("account", value),
				options: () => backend.accounts.map((a) => ({ value: a.id, hint: a.name })),
			}),
			backend && picker({
				name: "Access", value: access, face: [icon("access"), access], onpick: (value) => this.#pick("access", value),
				options: () => backend.levels.map((level) => ({ value: level.name, hint: level.summary })),
			}),
		];
	}
}
