// The backends, and the model of each.

import { call, debounce, get, path, post } from "../api.js";
import { backendTag } from "../choices.js";
import { modelOptions } from "../task/options.js";
import { button, iconButton } from "../ui/button.js";
import { confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast, withCodeSpans } from "../ui/notice.js";
import { intro, loaded } from "../ui/page.js";
import { picker } from "../ui/picker.js";
import { badge } from "../ui/status.js";
import { addBackend, editBackend } from "./backend-form.js";
import { loginBadge } from "./fields.js";

/** The config is shown at once. Versions and logins take seconds, because each harness is asked, so they are filled in later. @type {import("./settings.js").Tab} */
export function backends(harnesses, signal) {
	/** @type {ReturnType<typeof row>[]} */
	let rows = [];
	/** @type {Backend[]} */
	let queried = [];
	const query = debounce(async (latest) => {
		queried = await get("backends", AbortSignal.any([signal, latest])).catch(() => queried); // the list itself reports a broken config
		for (const one of rows) one.showState(queried.find(({ name }) => name === one.name));
	});
	const list = loaded(async () => {
		/** @type {Backend[]} */
		const all = await get("backends?quick=true", signal);
		rows = all.map((backend) => row({ ...backend, version: queried.find(({ name }) => name === backend.name)?.version ?? "" }, harnesses, list.reload));
		query();
		return [h("div", "card rows", ...rows.map(({ element }) => element))];
	});
	return [
		intro("A backend is a harness with a model, an environment and an account.", button("primary", () => addBackend(harnesses, list.reload), icon("plus"), "Add a backend")),
		list.element,
	];
}

/** @param {Backend} backend @param {Harness[]} harnesses @param {() => Promise<void>} reload */
function row(backend, harnesses, reload) {
	const { name, model } = backend;
	const route = path`backends/${name}`;
	const harness = harnesses.find(({ type }) => type === backend.harness);
	const models = picker("Model", true).offer({
		value: model, face: [icon("model"), model || "Default model"],
		locked: harness?.fixed_model ? "Its own settings choose the model" : "",
		options: async () => [{ value: "", label: "Default model", hint: `Leave it to ${backend.title}` }, ...(backend.capabilities.includes("models") ? await modelOptions(name) : [])],
		onpick: (value) => call("PUT", `${route}/model`, { body: { model: value } }).then(reload, (error) => toast(error, "bad")),
	});
	const remove = () => confirmFirst(`Remove ${name}?`, "It is taken out of the config. Its tasks stay in the history.", "Remove", () => call("DELETE", route).then(reload));
	const makeDefault = Object.assign(button("quiet small", () => post(`${route}/default`).then(reload), "Make default"), { ariaLabel: `Make default: ${name}` });

	const about = h("div");
	/** It leaves the controls alone, so that an open menu stays open. */
	const showState = (state = backend) => fill(about,
		h("strong", "name", backendTag(name), backend.default && badge("default", "accent"), state.installed ? loginBadge(state) : badge("not installed", "warn")),
		h("div", "facts", h("span", "", `${backend.title} ${state.version}`), backend.description && h("span", "", backend.description), !backend.configured && h("span", "", "installed, but not in the config")),
		state.problem && h("p", "advice", ...withCodeSpans(state.problem)));
	const element = h("div", "row", showState(),
		h("div", "controls", ...(backend.configured
			? [!backend.default && makeDefault, models, iconButton("edit", `Edit ${name}`, () => editBackend(name, harness, reload)), iconButton("trash", `Remove ${name}`, remove)]
			: [button("", () => post("backends", { name, harness: backend.harness }).then(reload), "Add")])));
	return { name, element, showState };
}
