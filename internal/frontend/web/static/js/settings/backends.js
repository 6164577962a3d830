// The backends, and the model of each.

import { call, get, path, post } from "../api.js";
import { backendTag } from "../choices.js";
import { modelOptions } from "../task/options.js";
import { button, iconButton } from "../ui/button.js";
import { confirmFirst, field, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast, withCodeSpans } from "../ui/notice.js";
import { intro, loaded } from "../ui/page.js";
import { picker } from "../ui/picker.js";
import { badge } from "../ui/status.js";
import { harnessSelect, loginBadge } from "./fields.js";

/** @type {import("./settings.js").Tab} */
export function backends(harnesses, signal) {
	const list = loaded(async () => {
		/** @type {Backend[]} */
		const all = await get("backends", signal);
		return [h("div", "card rows", ...all.map((backend) => row(backend, harnesses, list.reload)))];
	});
	return [
		intro("A backend is a harness with a model, an environment and an account.", button("primary", () => add(harnesses, list.reload), icon("plus"), "Add a backend")),
		list.element,
	];
}

/** @param {Backend} backend @param {Harness[]} harnesses @param {() => Promise<void>} reload */
function row(backend, harnesses, reload) {
	const { name, model } = backend;
	const models = picker("Model", true).offer({
		value: model, face: [icon("model"), model || "Default model"],
		locked: harnesses.find(({ type }) => type === backend.harness)?.fixed_model ? "Its own settings choose the model" : "",
		options: async () => [{ value: "", label: "Default model", hint: `Leave it to ${backend.title}` }, ...(backend.capabilities.includes("models") ? await modelOptions(name) : [])],
		onpick: (value) => call("PUT", path`backends/${name}/model`, { body: { model: value } }).then(reload, (error) => toast(error, "bad")),
	});
	const remove = () => confirmFirst(`Remove ${name}?`, "It is taken out of the config. Its tasks stay in the history.", "Remove", () => call("DELETE", path`backends/${name}`).then(reload));
	return h("div", "row",
		h("div", "",
			h("strong", "name", backendTag(name), backend.default && badge("default", "accent"), backend.installed ? loginBadge(backend) : badge("not installed", "warn")),
			h("div", "facts", h("span", "", `${backend.title} ${backend.version}`), backend.description && h("span", "", backend.description), !backend.configured && h("span", "", "installed, but not in the config")),
			backend.problem && h("p", "advice", ...withCodeSpans(backend.problem))),
		h("div", "controls", ...(backend.configured
			? [models, iconButton("trash", `Remove ${name}`, remove)]
			: [button("", () => post("backends", { name, harness: backend.harness }).then(reload), "Add")])));
}

/** @param {Harness[]} harnesses @param {() => Promise<void>} reload */
function add(harnesses, reload) {
	const harness = harnessSelect(harnesses);
	const model = h("fieldset", "", field("Model", h("input", { name: "model", placeholder: "The harness's default" })));
	const server = h("fieldset", "pair",
		field("Another server", h("input", { name: "url", type: "url", placeholder: "https://…" }), "One that speaks the harness's protocol."),
		field("Variable that holds its key", h("input", { name: "key_variable", placeholder: "MY_API_KEY" }), "Its name, not the key."));
	function offer() {
		const chosen = harnesses[harness.selectedIndex];
		model.hidden = model.disabled = chosen.fixed_model;
		server.hidden = server.disabled = !chosen.endpoint;
	}
	harness.addEventListener("change", offer);
	offer();
	openForm({ title: "Add a backend", action: "Add", submit: (values) => post("backends", values).then(reload) },
		h("div", "pair", field("Name", h("input", { name: "name", required: true })), field("Harness", harness)), model, server);
}
