// The card that says why a run failed, and what to do next.

import { path, post } from "../api.js";
import { button } from "../ui/button.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { withCodeSpans } from "../ui/notice.js";
import { openSwitch } from "./dialogs.js";

/** @type {Record<string, string | undefined>} */
const headings = {
	auth: "The key or login was refused",
	quota: "The usage limit is reached",
	billing: "The account has no credit",
	overloaded: "The provider is overloaded",
	context: "The session is too long for the model",
	model: "The model was refused",
	network: "The provider cannot be reached",
	timeout: "The time ran out",
	not_installed: "The agent is not installed",
	check: "The check failed",
	review: "The review did not approve the work",
	conflict: "The work has a conflict",
	dependency: "A task that it waits for has not succeeded",
	host: "The host has failed",
	land: "The work did not land",
	setup: "The setup command failed",
	crashed: "The run ended unexpectedly",
};

/** @param {Run} run @param {string[]} [errors] What its harness reported at the end. */
export function failureCard(run, errors = []) {
	if (!run.failure) return null;
	const { summary, next, controls } = run.failure;
	const rest = Array.from(new Set([...errors, run.error ?? ""].map((text) => text.trim()))).filter((text) => text && text !== summary);
	/** @type {Record<string, () => unknown>} */
	const actions = {
		Retry: () => post(path`runs/${run.id}/resend`),
		Switch: () => openSwitch({ source: run.task, from: run.backend, host: run.host }),
		"Side task": () => card.dispatchEvent(new Event("sidetask", { bubbles: true })),
		Settings: () => (location.hash = "#/settings"),
	};
	const card = h("div", "card failure",
		h("h3", "", icon("alert"), headings[run.error_kind] ?? "The run failed"),
		summary && h("p", "cause", ...withCodeSpans(summary)),
		rest.length > 0 && h("details", "", h("summary", "", "Details"), h("pre", "output", rest.join("\n"))),
		run.can_resend && h("p", "next", ...withCodeSpans(next)),
		run.can_resend && h("div", "controls", ...controls.map((name, i) => button(i === 0 ? "primary" : "", actions[name], name))));
	return card;
}
