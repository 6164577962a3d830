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

/** A host's backend is known only by its name, so every level is offered. */
const allLevels = ["read-only", "ask", "workspace", "full"].map((name) => ({ name, summary: "" }));

export class Options {
	#pickers = { backend: picker("Backend"), hostBackend: picker("Backend", true), host: picker("Host"), model: picker("Model", true), account: picker("Account"), access: picker("Access") };
	element = h("div", "options", ...Object.values(this.#pickers).map(({ element }) => element));
	/** @type {Chosen} */
	chosen = { backend: "" };
	/** Whether the run is a review, which is read-only whatever was chosen. */
	reviewing = false;
	/** Whether other backends get the task too. Each then has its own model and account. */
	shared = false;
	/** The host that the run has unless another is chosen. */
	defaultHost = localHost;
	/** Whether another can be. */
	offersHosts = false;
	#onchange;

	/** @param {() => void} onchange */
	constructor(onchange) {
		this.#onchange = onchange;
	}

	/** Whether the run is on another machine, which has its own agents and logins. */
	get isRemote() {
		return (this.chosen.host ?? this.defaultHost) !== localHost;
	}

	/** The choices to send. */
	get value() {
		return { ...this.chosen, ...(this.shared && { model: undefined }), ...((this.shared || this.isRemote) && { account: undefined }) };
	}

	/** @param {RunOptions} [defaults] The values to show where the person has chosen none. Without it, the backend's are shown. @param {string} [accountLocked] Why the account cannot change. */
	show(defaults, accountLocked) {
		const { isRemote, chosen: { backend: name, host = this.defaultHost } } = this;
		const backend = isRemote ? undefined : backendNamed(name);
		const { model = "", account = "default", access = "" } = { ...(defaults ?? backend), ...this.chosen, ...(this.reviewing && { access: "read-only" }) };
		/** @param {keyof RunOptions | "host"} option */
		const choose = (option) => (/** @type {string} */ value) => {
			this.chosen[option] = value;
			this.show(defaults, accountLocked);
			this.#onchange();
		};
		const backendChoice = { value: name, face: [name ? backendTag(name) : "No backend"], onpick: (/** @type {string} */ other) => this.#chooseBackend(other) };
		this.#pickers.backend.offer(!isRemote && {
			...backendChoice,
			options: () => choices.backends.map((b) => ({ value: b.name, label: backendTag(b.name), hint: b.problem || b.description || b.title, disabled: Boolean(b.problem) })),
		});
		this.#pickers.hostBackend.offer(isRemote && {
			...backendChoice,
			options: () => choices.backends.map((b) => ({ value: b.name, label: backendTag(b.name), hint: `If ${host} has a backend of this name` })),
		});
		// A host that has left the config is still shown, since the run would go there.
		this.#pickers.host.offer(this.offersHosts && (choices.hosts.length > 0 || isRemote) && {
			value: host, face: [icon("host"), isRemote ? host : "This machine"], onpick: choose("host"),
			options: () => [{ value: localHost, label: "This machine" }, ...choices.hosts.map((value) => ({ value }))],
		});
		this.#pickers.model.offer((backend ? !backend.fixed_model : isRemote) && !this.shared && {
			value: model, face: [icon("model"), model || "Default model"], onpick: choose("model"),
			options: () => (backend?.lists_models ? modelOptions(name) : []),
		});
		this.#pickers.account.offer(backend && backend.accounts.length > 0 && !this.shared && {
			value: account, face: [icon("account"), account], locked: accountLocked, onpick: choose("account"),
			options: () => backend.accounts.map((a) => ({ value: a.id, hint: a.name })),
		});
		this.#pickers.access.offer((backend || isRemote) && {
			value: access, face: [icon("access"), access || "Default access"], locked: this.reviewing ? "A review is read-only" : "", onpick: choose("access"),
			options: () => (backend?.levels ?? allLevels).map((level) => ({ value: level.name, hint: level.summary })),
		});
	}

	/** The chosen access and host are kept, since they apply to any backend. @param {string} backend */
	#chooseBackend(backend) {
		const { access, host } = this.chosen;
		if (backend !== this.chosen.backend) this.chosen = { backend, ...(access && { access }), ...(host && { host }) };
		this.show();
		this.#onchange();
	}
}
