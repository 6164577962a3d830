// The MCP servers that handoff gives to the sessions that it starts.

import { call, get, path, post } from "../api.js";
import { button, iconButton, toggle } from "../ui/button.js";
import { confirmFirst, field, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, intro, loaded } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { scopeFields } from "./fields.js";

/** @type {import("./settings.js").Tab} */
export function servers(harnesses, signal) {
	const list = loaded(async () => {
		/** @type {McpServer[]} */
		const all = await get("servers", signal);
		if (all.length === 0) return [empty("tool", "No MCP servers", "Add one here, and every harness that takes MCP servers gets it. Their own settings are left alone.")];
		return [h("div", "card rows", ...all.map((server) => row(server, list.reload)))];
	});
	const taking = harnesses.filter((harness) => harness.mcp);
	return [intro("A change applies to the runs that begin after it.", button("primary", () => add(taking, list.reload), icon("plus"), "Add a server")), list.element];
}

/** @param {McpServer} server @param {() => Promise<void>} reload */
function row(server, reload) {
	const { name, harness, project, statuses } = server;
	const scope = { harness, project };
	const where = `${harness || "every harness"} in ${project || "every project"}`;
	const remove = () => confirmFirst(`Remove ${name}?`, `Its entry for ${where} is taken out.`, "Remove", () => call("DELETE", path`servers/${name}`, { body: scope }).then(reload));
	return h("div", "row",
		h("div", "",
			h("strong", "name", name, server.exception && badge("exception"), server.overridden && badge("overridden here", "warn")),
			h("div", "facts", h("code", "", [server.command, ...server.args].join(" ")), h("span", "", where)),
			h("div", "controls", ...statuses.map(({ harness: type, status, tools }) => Object.assign(
				badge(`${type}: ${status}${tools.length > 0 ? `, ${plural(tools.length, "tool")}` : ""}`, status === "connected" ? "good" : status === "failed" ? "bad" : ""), { title: tools.join("\n") }))),
			...statuses.map((status) => status.problem && h("details", "reason", h("summary", "", `What ${status.harness} said`), h("pre", "", status.problem)))),
		h("div", "controls",
			toggle(name, server.enabled, (enabled) => call("PUT", path`servers/${name}`, { body: { ...scope, enabled } }).then(reload)),
			!server.exception && iconButton("edit", `Edit ${name}`, () => edit(server, reload)),
			iconButton("trash", `Remove ${name}`, remove)));
}

/** @param {Harness[]} harnesses @param {() => Promise<void>} reload */
function add(harnesses, reload) {
	const { element, scope } = scopeFields(harnesses, "Every harness");
	/** @param {Record<string, string>} values */
	const submit = (values) => post("servers", { ...scope(), name: values.name, command: commandOf(values) }).then(reload);
	openForm({ title: "Add an MCP server", action: "Add", submit }, field("Name", h("input", { name: "name", required: true })), ...commandFields("", []), element);
}

/** @param {McpServer} server @param {() => Promise<void>} reload */
function edit({ name, harness, project, command, args }, reload) {
	/** @param {Record<string, string>} values */
	const submit = (values) => call("PUT", path`servers/${name}/command`, { body: { harness, project, command: commandOf(values) } }).then(reload);
	openForm({ title: `Edit ${name}`, action: "Save", submit }, ...commandFields(/\s/.test(command) ? `"${command}"` : command, args));
}

/** @param {string} program @param {string[]} args */
const commandFields = (program, args) => [
	field("Command", h("input", { name: "program", value: program, required: true, spellcheck: false, placeholder: "npx -y @playwright/mcp" }), "A program, or a whole command line."),
	field("Arguments", h("textarea", { name: "args", value: args.join("\n"), rows: 3, spellcheck: false }), "Any others: one on each line, with no quotes."),
];

/** @param {Record<string, string>} values */
const commandOf = ({ program, args }) => [program, ...args.split("\n")].map((word) => word.trim()).filter(Boolean);
