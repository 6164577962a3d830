// The pickers of a run: backend, host, model, account and access. A picker is shown only if it has something to offer.

import { get, path } from "../api.js";
import { backendNamed, backendTag, choices } from "../choices.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { picker } from "../ui/picker.js";

/** The host that stands for this machine. */
export const localHost = "local";

/** @param {string} backend @returns {Promise<import("../ui/picker.js").Option[]>} */
export async function modelOptions(backend) {
	/** @type {Model[]} */
	const models = await get(path`backends/${backend}/models`);
	return models.map(({ id, name }) => ({ value: id, hint: name === id ? "" : name }));
}

export class Options {
	#pickers = { backend: picker("Backend"), host: picker("Host"), model: picker("Model", true), account: picker("Account"), access: picker("Access") };
	element = h("div", "options", ...Object.values(this.#pickers).map(({ element }) => element));
	/** @type {Chosen} */
	chosen = { backend: "" };
	/** Whether the run is a review, which is read-only whatever was chosen. */
	reviewing = false;
	/** Whether other backends get the task too. Each then has its own model and account. */
	shared = false;
	/** The host that the run has unless another is chosen. If it is empty, none can be. */
	defaultHost = "";
	#onchange;

	/** @param {() => void} onchange */
	constructor(onchange) {
		this.#onchange = onchange;
	}

	/** Whether the run is on another machine, which has its own agents and logins. */
	get isRemote() {
		return ![localHost, ""].includes(this.chosen.host ?? this.defaultHost);
	}

	/** The choices to send. */
	get value() {
		return { ...this.chosen, ...(this.shared && { model: undefined }), ...((this.shared || this.isRemote) && { account: undefined }) };
	}

	/** @param {RunOptions} [defaults] The values to show where the person has chosen none. Without it, the backend's are shown. @param {string} [accountLocked] Why the account cannot change. */
	show(defaults, accountLocked) {
		const name = this.chosen.backend;
		const backend = backendNamed(name);
		const { model = "", account = "default", access = "" } = { ...(defaults ?? backend), ...this.chosen, ...(this.reviewing && { access: "read-only" }) };
		const host = this.chosen.host ?? this.defaultHost;
		const problemOf = (/** @type {BackendChoice} */ b) => (this.isRemote ? "" : b.problem);
		/** @param {keyof RunOptions | "host"} option */
		const choose = (option) => (/** @type {string} */ value) => {
			this.chosen[option] = value;
			this.show(defaults, accountLocked);
			this.#onchange();
		};
		this.#pickers.backend.offer({
			value: name, face: [name ? backendTag(name) : "No backend"],
			options: () => choices.backends.map((b) => ({ value: b.name, label: backendTag(b.name), hint: problemOf(b) || b.description || b.title, disabled: Boolean(problemOf(b)) })),
			onpick: (other) => {
				const kept = Object.fromEntries(Object.entries(this.chosen).filter(([option]) => option === "access" || option === "host")); // the access and the host apply to any backend
				if (other !== name) this.chosen = { ...kept, backend: other };
				this.show();
				this.#onchange();
			},
		});
		// A host that has left the config is still shown, since the run would go there.
		this.#pickers.host.offer(Boolean(this.defaultHost) && (choices.hosts.length > 0 || this.isRemote) && {
			value: host, face: [icon("host"), this.isRemote ? host : "This machine"], onpick: choose("host"),
			options: () => [{ value: localHost, label: "This machine" }, ...choices.hosts.map((value) => ({ value }))],
		});
		this.#pickers.model.offer(backend && !backend.fixed_model && !this.shared && {
			value: model, face: [icon("model"), model || "Default model"], onpick: choose("model"),
			options: () => (backend.lists_models ? modelOptions(name) : []),
		});
		this.#pickers.account.offer(backend && backend.accounts.length > 0 && !this.shared && !this.isRemote && {
			value: account, face: [icon("account"), account], locked: accountLocked, onpick: choose("account"),
			options: () => backend.accounts.map((a) => ({ value: a.id, hint: a.name })),
		});
		this.#pickers.access.offer(backend && {
			value: access, face: [icon("access"), access], locked: this.reviewing ? "A review is read-only" : "", onpick: choose("access"),
			options: () => backend.levels.map((level) => ({ value: level.name, hint: level.summary })),
		});
	}
}
