// What the settings' tabs have in common.

import { choices } from "../choices.js";
import { field, select } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/status.js";

/** @param {Harness[]} harnesses @param {string} [every] The label of an option for all of them. */
export function harnessSelect(harnesses, every) {
	const element = select("harness", harnesses.map(({ type, title }) => [type, title]));
	if (every) element.prepend(h("option", { value: "", selected: true }, every));
	return element;
}

/** The fields that choose the harness and project of a new server or skill. @param {Harness[]} harnesses @param {string} every */
export function scopeFields(harnesses, every) {
	const harness = harnessSelect(harnesses, every);
	const project = select("project", [["", "Every project"], [choices.cwd, `Only ${choices.cwd}`]]);
	return { element: h("div", "pair", field("For", harness), field("In", project)), scope: () => ({ harness: harness.value, project: project.value }) };
}

/** @param {Login} login */
export function loginBadge({ logged_in: loggedIn, login_method: method }) {
	if (loggedIn === null) return null;
	return loggedIn ? badge(method ? `login: ${method}` : "logged in", "good") : badge("not logged in", "warn");
}
