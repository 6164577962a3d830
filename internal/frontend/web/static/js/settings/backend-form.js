// The form that adds a backend, or edits one.

import { call, get, path, post } from "../api.js";
import { checkField, field, openForm, select } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { harnessSelect } from "./fields.js";

const rates = [["input", "Input"], ["output", "Output"], ["cache_read", "Cache read"], ["cache_write", "Cache write"]];

/** @param {Harness[]} harnesses @param {() => Promise<void>} reload */
export function addBackend(harnesses, reload) {
	const harness = harnessSelect(harnesses);
	const { fields, offerFor } = settingsFields({ description: "", model: "", url: "", key_variable: "", login: false, inherit_env: null, price: null });
	harness.addEventListener("change", () => offerFor(harnesses[harness.selectedIndex]));
	offerFor(harnesses[0]);
	openForm({ title: "Add a backend", action: "Add", submit: (values) => post("backends", { name: values.name, harness: values.harness, ...settingsOf(values) }).then(reload) },
		h("div", "pair", field("Name", h("input", { name: "name", required: true })), field("Harness", harness)), ...fields);
}

/** @param {string} name @param {Harness | undefined} harness Unknown for one that needs a hand-written config. @param {() => Promise<void>} reload */
export async function editBackend(name, harness, reload) {
	/** @type {BackendSettings} */
	const settings = await get(path`backends/${name}`);
	const { fields, offerFor } = settingsFields(settings);
	offerFor(harness);
	openForm({ title: `Edit ${name}`, action: "Save", submit: (values) => call("PUT", path`backends/${name}`, { body: settingsOf(values, settings) }).then(reload) }, ...fields);
}

/** Returns the fields, and a function that leaves only those that a harness has. @param {BackendSettings} settings */
function settingsFields(settings) {
	/** @param {"description" | "model" | "url" | "key_variable"} name @param {string} placeholder */
	const input = (name, placeholder) => h("input", { name, value: settings[name], placeholder, spellcheck: false, autocomplete: "off" });
	const inherit = Object.assign(select("inherit_env", [["", "No, but warn if it sets a server or key"], ["false", "No"], ["true", "Yes"]]), { value: String(settings.inherit_env ?? "") });
	const model = h("fieldset", "", field("Model", input("model", "The harness's default")));
	const server = h("fieldset", "fields",
		h("div", "pair",
			field("Server", input("url", "https://…"), "Another one that speaks the harness's protocol."),
			field("Key variable", input("key_variable", "MY_API_KEY"), "The name of the variable that holds its key.")),
		checkField("Send my login", h("input", { type: "checkbox", name: "login", checked: settings.login }), "That server gets your own login, in place of a key."));
	const price = h("details", { open: Boolean(settings.price) }, h("summary", "", "Price"), h("div", "fields",
		h("p", "hint", "Dollars per million tokens. A cache price that is left out is the input price."),
		h("div", "pair", ...rates.map(([name, label]) => field(label, h("input", { name, type: "number", min: "0", step: "any", value: String(settings.price?.[name] ?? "") }))))));
	/** @param {Harness | undefined} harness */
	function offerFor(harness) {
		model.hidden = model.disabled = Boolean(harness?.fixed_model);
		server.hidden = server.disabled = !harness?.endpoint;
	}
	const shell = field("Follow my shell", inherit, "Take the server, the key and the models from your shell's variables.");
	return { fields: [model, field("Description", input("description", "What it is for")), server, shell, price], offerFor };
}

/** @param {Record<string, string>} values @param {BackendSettings} [old] It stands for the fields that were not offered. @returns {BackendSettings} */
function settingsOf(values, old) {
	const { description, model = old?.model ?? "", url = "", key_variable: keyVariable = "" } = values;
	const priced = rates.some(([name]) => values[name]);
	if (priced && !(values.input && values.output)) throw new Error("a price needs both “Input” and “Output”");
	return {
		description, model: model.trim(), url: url.trim(), key_variable: keyVariable,
		login: "url" in values ? "login" in values : Boolean(old?.login),
		inherit_env: values.inherit_env ? values.inherit_env === "true" : null,
		price: priced ? Object.fromEntries(rates.map(([name]) => [name, Number(values[name] || values.input)])) : null,
	};
}
