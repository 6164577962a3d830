// The settings, one tab for each kind.

import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { loaded, page } from "../ui/page.js";
import { accounts } from "./accounts.js";
import { backends } from "./backends.js";
import { servers } from "./servers.js";
import { skills } from "./skills.js";

/** @typedef {(harnesses: Harness[], signal: AbortSignal) => HTMLElement[]} Tab */

const tabs = [
	{ name: "backends", label: "Backends", show: backends },
	{ name: "accounts", label: "Accounts", show: accounts },
	{ name: "servers", label: "MCP servers", show: servers },
	{ name: "skills", label: "Skills", show: skills },
];

/** @type {import("../main.js").View} */
export default function settings(name, signal) {
	const current = tabs.find((tab) => tab.name === name) ?? tabs[0];
	return page("Settings",
		h("nav", { className: "tabs", ariaLabel: "Settings" }, ...tabs.map((tab) => h("a", { href: `#/settings/${tab.name}`, ariaCurrent: tab === current ? "page" : null }, tab.label))),
		loaded(async () => current.show(await get("harnesses", signal), signal)).element);
}
