// The card on which the person decides a request, or answers a question.

import { path, post } from "../api.js";
import { button } from "../ui/button.js";
import { checkField } from "../ui/dialog.js";
import { diffView } from "../ui/diff.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { markdownView } from "../ui/markdown.js";

/** @param {Run} run @param {NonNullable<Run["pending"]>} request */
export function requestCard(run, request) {
	const question = request.kind === "question";
	const summary = { command: "wants to run a command", edit: "wants to edit a file", tool: `wants to use ${request.tool ?? "a tool"}`, plan: "proposes a plan", question: "has a question" }[request.kind];
	const label = question ? "Your answer" : "If you deny it, what to do instead";
	const input = h("input", { placeholder: label, ariaLabel: label });
	/** @param {boolean} allow @param {string} text */
	const decide = (allow, text) => post(path`runs/${run.id}/answer`, { request: request.id, allow, text });
	const deny = button("", () => decide(false, question ? "" : input.value), question ? "Decline" : "Deny");
	const { detail = "", options = [], descriptions = {} } = request;
	const described = new Map(Object.entries(descriptions));
	const boxes = request.multiple ? options.map((value) => h("input", { type: "checkbox", value })) : [];
	const offered = options.map((option, i) => (request.multiple
		? checkField(option, boxes[i], described.get(option))
		: button("", () => decide(true, option), option, described.has(option) && h("small", "", described.get(option)))));
	const answer = () => [...boxes.filter((box) => box.checked).map((box) => box.value), input.value.trim()].filter(Boolean).join(", ");
	const allow = question
		? button("primary", () => (answer() ? decide(true, answer()) : input.focus()), "Answer")
		: button("primary", () => decide(true, ""), "Approve");
	input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && input.value.trim() && (question ? allow : deny).click());

	const card = h("div", { className: "card request", role: "group", ariaLabel: `${run.backend} ${summary}` },
		h("h3", { role: "alert" }, icon(question ? "question" : "access"), `${run.backend} ${summary}`),
		request.markdown ? markdownView(request.markdown) : h(question ? "p" : "pre", "asked", request.text),
		detail && (request.kind === "edit" && /^@@/m.test(detail) ? diffView(detail) : h("p", "detail", detail)),
		options.length > 0 && h("div", "answers", request.multiple && h("p", "hint", "Choose any that apply."), ...offered),
		h("div", "controls", input, deny, allow));
	// The second half of a double click must not decide the request that follows this one.
	card.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
	return card;
}
