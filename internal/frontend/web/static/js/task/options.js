// The pickers of a run: backend, model, account and access. A picker is shown only if the harness supports that option.

import { get, path } from "../api.js";
import { backendNamed, backendTag, choices } from "../choices.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { picker } from "../ui/picker.js";

/** @param {string} backend @returns {Promise<import("../ui/picker.js").Option[]>} */
export async function modelOptions(backend) {
	/** @type {Model[]} */
	const models = await get(path`backends/${backend}/models`);
	return models.map(({ id, name }) => ({ value: id, hint: name === id ? "" : name }));
}

export class Options {
	#pickers = { backend: picker("Backend"), model: picker("Model", true), account: picker("Account"), access: picker("Access") };
	element = h("div", "options", ...Object.values(this.#pickers).map(({ element }) => element));
	/** What the person has chosen. The server fills in the rest. @type {{backend: string} & Partial<RunOptions>} */
	chosen = { backend: "" };
	/** Whether the run is a review, which is read-only whatever was chosen. */
	reviewing = false;
	#onchange;

	/** @param {() => void} onchange */
	constructor(onchange) {
		this.#onchange = onchange;
	}

	/** @param {RunOptions} [defaults] The values to show where the person has chosen none. Without it, the backend's are shown. @param {string} [accountLocked] Why the account cannot change. */
	show(defaults, accountLocked) {
		const name = this.chosen.backend;
		const backend = backendNamed(name);
		const { model = "", account = "default", access = "" } = { ...(defaults ?? backend), ...this.chosen, ...(this.reviewing && { access: "read-only" }) };
		/** @param {keyof RunOptions} option */
		const choose = (option) => (/** @type {string} */ value) => {
			this.chosen[option] = value;
			this.show(defaults, accountLocked);
			this.#onchange();
		};
		this.#pickers.backend.offer({
			value: name, face: [name ? backendTag(name) : "No backend"],
			options: () => choices.backends.map((b) => ({ value: b.name, label: backendTag(b.name), hint: b.problem || b.description || b.title, disabled: Boolean(b.problem) })),
			onpick: (other) => {
				const kept = this.chosen.access; // the chosen access applies to any backend
				if (other !== name) this.chosen = kept ? { backend: other, access: kept } : { backend: other };
				this.show();
				this.#onchange();
			},
		});
		this.#pickers.model.offer(backend && !backend.fixed_model && {
			value: model, face: [icon("model"), model || "Default model"], onpick: choose("model"),
			options: () => (backend.lists_models ? modelOptions(name) : []),
		});
		this.#pickers.account.offer(backend && backend.accounts.length > 0 && {
			value: account, face: [icon("account"), account], locked: accountLocked, onpick: choose("account"),
			options: () => backend.accounts.map((a) => ({ value: a.id, hint: a.name })),
		});
		this.#pickers.access.offer(backend && {
			value: access, face: [icon("access"), access], locked: this.reviewing ? "A review is read-only" : "", onpick: choose("access"),
			options: () => backend.levels.map((level) => ({ value: level.name, hint: level.summary })),
		});
	}
}
