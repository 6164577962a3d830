// Where a message is written: the first of a new task, or the next of one that exists.

import { path, post } from "../api.js";
import { backendNamed, choices } from "../choices.js";
import { button, iconButton } from "../ui/button.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { loadDraft, saveDraft } from "./draft.js";
import { Options } from "./options.js";
import { openReference } from "./reference.js";
import { suggestions } from "./suggestions.js";
import { openSwitch } from "./switch.js";

export class Composer {
	element = h("div", "composer");

	#id;
	#draft;
	/** @type {Conversation | undefined} */
	#task;
	#options = new Options(() => this.#refresh());
	#input = h("textarea", { rows: 1, ariaLabel: "Message" });
	#folder = h("input", { ariaLabel: "Folder", spellcheck: false, placeholder: choices.cwd });
	#worktree = h("input", { type: "checkbox" });
	#attachment = h("div", "attachment");
	#problem = h("div", "problem");
	#stop = button("small", () => this.#cancel(), icon("stop"), "Stop");
	#send = button("primary small", () => this.#submit());

	/** @param {string} id The task's; empty for a new one. */
	constructor(id) {
		this.#id = id;
		this.#draft = loadDraft(id);
		this.#input.value = this.#draft.prompt;
		this.#folder.value = this.#draft.cwd ?? choices.cwd;
		const attach = iconButton("attach", "Attach a chat", () => this.#editReference(), "small");
		fill(this.element, this.#problem,
			h("div", "box", suggestions(this.#input, () => this.#suggestions()), this.#attachment, this.#input,
				h("div", "bar", attach, this.#options.element, h("div", "controls", this.#stop, this.#send))),
			!id && h("div", "where", h("label", "folder", icon("folder"), this.#folder),
				h("label", { title: "Your own files change only when you apply the task's changes" }, this.#worktree, "In a worktree")));

		this.#input.addEventListener("input", () => this.#edit({ prompt: this.#input.value }));
		this.#folder.addEventListener("input", () => this.#edit({ cwd: this.#folder.value }));
		this.#input.addEventListener("keydown", (event) => {
			if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented) return;
			event.preventDefault();
			this.#send.click();
		});
		if (choices.problem) fill(this.#problem, notice(choices.problem));
		if (!id) this.#options.chosen = { backend: choices.default };
		this.#showAttachment();
		this.#refresh();
	}

	/** @param {Conversation} task As it now stands. */
	follow(task) {
		const before = this.#current();
		this.#task = task;
		if (this.#current() !== before) this.#options.chosen = { backend: this.#current() };
		this.#refresh();
	}

	#current() {
		return this.#task?.runs.at(-1)?.backend ?? "";
	}

	/** The backend that the message names with an @, if any. */
	#mentioned() {
		const name = /^\s*@(\S+?)[,:]*(?:\s|$)/.exec(this.#draft.prompt)?.[1].toLowerCase();
		return choices.backends.find((backend) => backend.name.toLowerCase() === name)?.name;
	}

	#switches() {
		return Boolean(this.#task) && this.#options.chosen.backend !== this.#current() && !this.#mentioned();
	}

	#suggestions() {
		const commands = backendNamed(this.#options.chosen.backend)?.slash_commands ?? [];
		return [
			...commands.filter((command) => this.#id || !command.upkeep).map((command) => ({ ...command, word: `/${command.name}` })),
			...choices.backends.filter((backend) => !backend.problem).map(({ name, title }) => ({ word: `@${name}`, summary: this.#id ? `A side task for ${title}` : `Start on ${title}` })),
		];
	}

	/** @param {Partial<import("./draft.js").Draft>} change */
	#edit(change) {
		saveDraft(this.#id, Object.assign(this.#draft, change));
		if ("reference" in change) this.#showAttachment();
		this.#refresh();
	}

	#editReference() {
		openReference(this.#draft.reference?.text ?? "", (reference) => this.#edit({ reference }));
	}

	#showAttachment() {
		const { reference } = this.#draft;
		fill(this.#attachment, reference && h("span", "chip", button("quiet small", () => this.#editReference(), icon("attach"), reference.label),
			iconButton("close", "Remove the chat", () => this.#edit({ reference: undefined }), "small")));
	}

	#refresh() {
		const { backend } = this.#options.chosen;
		const busy = this.#task?.busy ?? "";
		const own = this.#task?.runs.findLast((run) => run.backend === backend);
		const [last, fresh] = [this.#task?.runs.at(-1), backendNamed(backend)];
		this.#options.show(own ?? (last && fresh && { ...fresh, access: last.access }), own ? "A task stays on the account that has its session" : "");

		const [switches, mentioned] = [this.#switches(), this.#mentioned()];
		const label = switches ? "Switch…" : mentioned && this.#id ? `Ask ${mentioned}` : busy ? "Queue" : "Send";
		fill(this.#send, label, !switches && icon("up"));
		this.#send.disabled = switches ? Boolean(busy) : !this.#draft.prompt.trim() || (Boolean(this.#id) && !this.#task);
		this.#send.title = switches ? busy : "Enter sends; Shift+Enter starts a new line";
		this.#stop.hidden = !busy;
		this.#input.placeholder = this.#id ? "Follow up, / for a command, @ for a side task" : "Describe the task";
	}

	async #submit() {
		const message = { ...this.#options.chosen, prompt: this.#draft.prompt, reference: this.#draft.reference?.text };
		if (this.#switches()) return openSwitch({ source: this.#id, from: this.#current(), message, onsent: () => this.#clear() });
		this.#input.readOnly = true;
		try {
			/** @type {Run} */
			const run = await (this.#id ? post(path`tasks/${this.#id}/runs`, message)
				: post("tasks", { ...message, cwd: this.#folder.value, worktree: this.#worktree.checked }));
			this.#clear();
			if (!this.#id && this.element.isConnected) location.hash = path`#/task/${run.task}`;
		} catch (error) {
			fill(this.#problem, notice(error));
		}
		this.#input.readOnly = false;
		this.#input.focus();
	}

	#clear() {
		this.#input.value = "";
		this.#input.dispatchEvent(new Event("input"));
		this.#edit({ reference: undefined });
		fill(this.#problem);
		this.element.dispatchEvent(new Event("sent"));
	}

	/** Stops the queued runs first, or each would start as the one before it ends. */
	#cancel() {
		const live = (this.#task?.runs ?? []).filter((run) => !run.ended_at);
		return live.reduceRight((before, run) => before.then(() => post(path`runs/${run.id}/cancel`)), Promise.resolve());
	}
}
