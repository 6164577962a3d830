// The dialog that moves a task, or a session begun outside handoff, to another backend.

import { call, debounce, path, post } from "../api.js";
import { backendTag, choices } from "../choices.js";
import { field, onWindowWhileOpen, openForm } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { size } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { badge } from "../ui/status.js";
import { keepTyped } from "./draft.js";
import { localHost, Options } from "./options.js";

const modes = [
	["continue", "Continue", "Go on from where it stopped"],
	["execute-plan", "Execute plan", "Carry out what was planned"],
	["review", "Review", "Check the work, read-only"],
	["reanalyze", "Reanalyze", "Start over, with no conclusions"],
];

const parts = [
	["latest-answer", "Latest answer"],
	["conversation", "Conversation"],
	["plan", "Plan and todos"],
	["evidence", "Tests and commands"],
	["files", "Files and git"],
	["errors", "Errors"],
];

/**
 * @typedef {object} Switch
 * @property {string} source A run or a session.
 * @property {string} from Its backend or harness.
 * @property {string} [host] Where it works, if that is another machine.
 * @property {boolean} [outside] Whether it is a session that no task has yet.
 * @property {{backend: string, id: string, prompt: string, reference?: string}} [message] What the composer holds.
 * @property {() => void} [onsent]
 */

/** @param {Switch} what */
export function openSwitch({ source, from, host, outside, message, onsent }) {
	const refresh = debounce(loadPreview, 120);
	const options = new Options(edited);
	const usable = choices.backends.filter((backend) => !backend.problem);
	const { id = crypto.randomUUID(), prompt = "", reference, ...chosen } = message ?? { backend: (usable.find(({ name }) => name !== from) ?? usable[0])?.name ?? "" };
	options.chosen = chosen;
	options.defaultHost = host || localHost;
	options.offersHosts = true;
	options.show();

	const radios = modes.map(([value], i) => h("input", { type: "radio", name: "mode", value, checked: i === 0, onchange: edited }));
	const boxes = parts.map(([value]) => h("input", { type: "checkbox", value, checked: true, onchange: edited }));
	const sizes = parts.map(([part, label]) => h("button", { type: "button", className: "button quiet small size", value: part, title: `Preview only: ${label}`, onclick: () => showPart(part === shownPart ? "" : part) }, "…"));
	const note = h("textarea", { rows: 2, placeholder: "Anything that the next agent should know", oninput: edited });
	const forgetNote = keepTyped(`note for ${source}`, note);
	const caption = h("div", "caption");
	const pane = h("pre", { tabIndex: 0, ariaLabel: "Preview" });
	const problem = h("div", "problem");
	/** @type {Preview | undefined} */
	let preview;
	let shownPart = "";

	const body = () => ({
		...options.value, source, prompt: prompt.trim() && prompt, reference, note: note.value,
		mode: radios.find((radio) => radio.checked)?.value, omit: boxes.filter((box) => !box.checked).map((box) => box.value),
	});

	/** Nothing can be sent until the preview shows the change. */
	function edited() {
		options.reviewing = body().mode === "review";
		confirm.disabled = true;
		refresh();
	}

	/** @param {string} part Empty for the whole brief. */
	function showPart(part) {
		shownPart = part;
		const text = (part ? preview?.parts[part] : preview?.text) ?? "";
		for (const one of sizes) {
			const own = preview?.parts[one.value];
			fill(one, own ? size(own) : "nothing").ariaPressed = String(one.value === part);
		}
		fill(caption, h("h3", "", parts.find(([name]) => name === part)?.[1] ?? `All that ${options.chosen.backend} is sent`), badge(size(text)));
		fill(pane, text || (preview && "The brief has nothing of this part."));
	}

	/** @param {AbortSignal} signal */
	async function loadPreview(signal) {
		pane.ariaBusy = "true";
		try {
			/** @type {HTMLElement[]} */
			const warnings = [];
			preview = await call("POST", "switches/preview", { body: body(), signal, warn: (warning) => warnings.push(notice(warning, "warn")) });
			options.show(preview?.options);
			fill(problem, ...warnings);
		} catch (error) {
			if (signal.aborted) return;
			preview = undefined;
			fill(problem, notice(error));
		}
		pane.ariaBusy = null;
		confirm.disabled = !preview;
		fill(confirm, `Switch to ${options.chosen.backend}`);
		showPart(shownPart);
	}

	async function submit() {
		/** @type {Run} */
		const run = await post("switches", { ...body(), id, shown: preview?.digest }).catch((error) => {
			refresh(); // the work may have moved on
			throw error;
		});
		forgetNote();
		onsent?.();
		if (run.task !== source) location.hash = path`#/task/${run.task}`;
	}

	const { dialog, confirm } = openForm({ title: "Switch", action: "Switch", className: "large switch", submit },
		h("div", "route", backendTag(from, host), icon("right"), h("span", "unseen", " to "), options.element, outside && badge("Becomes a new task", "accent")),
		h("div", "settings",
			h("fieldset", "modes", h("legend", "", "What it should do"), ...modes.map(([, label, hint], i) => h("label", "", radios[i], h("strong", "", label), h("small", "", hint)))),
			h("fieldset", "parts", h("legend", "", "What it is told"), ...parts.map(([, label], i) => h("div", "", h("label", "", boxes[i], label), sizes[i]))),
			field("Note", note)),
		h("div", "preview", caption, problem, pane));
	// Nothing reports a change in an outside session, so it is read again when the person comes back to the page.
	onWindowWhileOpen(dialog, ["taskchange", "focus"], refresh);
	edited();
}
