// The box in which the person writes a message. The server decides what a message does; this file only shows that.

import { call, debounce, path, post } from "../api.js";
import { backendNamed, choices } from "../choices.js";
import { button, iconButton } from "../ui/button.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notice.js";
import { openReference, openSwitch } from "./dialogs.js";
import { loadDraft, saveDraft } from "./draft.js";
import { localHost, Options } from "./options.js";
import { PolicyFields } from "./policy.js";
import { suggestions } from "./suggestions.js";

/** A switch that comes from the backend picker is confirmed in a dialog. @param {MessagePreview} [preview] */
const needsDialog = (preview) => preview?.action === "switch" && !preview.explicit;

export class Composer {
	element = h("div", "composer");

	#id;
	#draft;
	/** @type {Conversation | undefined} */
	#task;
	/** @type {MessagePreview | undefined} */
	#preview;
	#previewSoon = debounce((signal) => this.#loadPreview(signal), 30);
	#options = new Options(() => this.#edit({ chosen: this.#options.chosen, chosenOn: this.#current() }));
	#input = h("textarea", { rows: 1, ariaLabel: "Message" });
	#folder = h("input", { ariaLabel: "Folder", spellcheck: false, placeholder: choices.cwd });
	#worktree = h("input", { type: "checkbox" });
	/** Only a new task has them. @type {PolicyFields | undefined} */
	#policy;
	#attachment = h("div", "attachment");
	#problem = h("div", "problem");
	#stop = button("small", () => post(path`tasks/${this.#id}/cancel`), icon("stop"), "Stop");
	#send = button("primary small", () => this.#submit());

	/** @param {string} id The task's id; empty for a new task. @param {AbortSignal} signal Aborts when the page is left. */
	constructor(id, signal) {
		this.#id = id;
		this.#draft = loadDraft(id);
		this.#input.value = this.#draft.prompt;
		this.#folder.value = this.#draft.cwd ?? choices.cwd;
		if (!id) {
			this.#options.offersHosts = true;
			this.#policy = new PolicyFields(this.#draft.policy ?? {}, (policy) => this.#edit({ policy }));
			addEventListener("statuschange", () => this.#showPolicy(), { signal });
		}
		const attach = iconButton("attach", "Attach a chat", () => this.#editReference(), "small");
		fill(this.element, this.#problem,
			h("div", "box", suggestions(this.#input, () => this.#suggestions()), this.#attachment, this.#input,
				h("div", "bar", attach, this.#options.element, h("div", "controls", this.#stop, this.#send))),
			!id && h("div", "where", h("label", "folder", icon("folder"), this.#folder),
				h("label", { title: "Your own files change only when you apply the task's changes" }, this.#worktree, "In a worktree")),
			this.#policy?.element);

		this.#input.addEventListener("input", () => this.#edit({ prompt: this.#input.value, id: undefined }));
		this.#worktree.addEventListener("change", () => this.#edit({ worktree: this.#worktree.checked }));
		this.#folder.addEventListener("input", () => this.#edit({ cwd: this.#folder.value }));
		this.#input.addEventListener("keydown", (event) => {
			if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented) return;
			event.preventDefault();
			this.#send.click();
		});
		if (choices.problem) fill(this.#problem, notice(choices.problem));
		if (!id) this.#options.chosen = this.#draft.chosen ?? { backend: choices.default };
		this.#showAttachment();
		this.#changed();
	}

	/** @param {Conversation} task The task's current state. */
	follow(task) {
		const before = this.#current();
		const hasNewRun = task.runs.at(-1)?.id !== this.#task?.runs.at(-1)?.id;
		this.#task = task;
		this.#options.defaultHost = task.host || localHost;
		if (!before && this.#draft.chosen) this.#options.chosen = this.#draft.chosenOn === this.#current() ? this.#draft.chosen : this.#onCurrent(this.#draft.chosen);
		else if (this.#current() !== before || (hasNewRun && task.runs.at(-1)?.checkpoint)) this.#forgetChoices();
		// The reply to a send may be lost, although its run has started.
		if (this.#draft.id && [...task.runs, ...task.delegated].some((run) => run.message_id === this.#draft.id)) this.#clear();
		this.#render();
		if (hasNewRun) this.#previewSoon(); // not on every update: each call cancels the request before it
	}

	/** Starts a message that asks the task's backend for a side task. */
	beginSideTask() {
		this.#input.value = `@${backendNamed(this.#current())?.name ?? choices.default} ${this.#input.value || "Go on with the task."}`;
		this.#input.dispatchEvent(new Event("input"));
		this.#input.focus();
	}

	/** The choices of a draft whose task has since moved. Only the access applies to any backend. @param {Partial<RunOptions>} chosen */
	#onCurrent({ access }) {
		return { backend: this.#current(), ...(access && { access }) };
	}

	/** After a switch, the pickers show what the task now has. */
	#forgetChoices() {
		this.#options.chosen = { backend: this.#current() };
		this.#edit({ chosen: undefined });
	}

	#current() {
		return this.#task?.runs.at(-1)?.backend ?? "";
	}

	#suggestions() {
		const backend = backendNamed(this.#options.chosen.backend) ?? backendNamed(choices.default);
		return (this.#id ? backend?.suggestions : backend?.first_suggestions) ?? [];
	}

	/** Asks the server what sending would do. @param {AbortSignal} [signal] @returns {Promise<MessagePreview>} */
	#fetchPreview(signal) {
		const body = { task: this.#id, backend: this.#options.chosen.backend, prompt: this.#draft.prompt };
		return call("POST", "messages/preview", { body, signal, warn: () => {} });
	}

	/** @param {AbortSignal} signal */
	async #loadPreview(signal) {
		const preview = await this.#fetchPreview(signal).catch(() => undefined); // sending reports the error
		if (signal.aborted) return;
		if (!preview) {
			setTimeout(() => this.element.isConnected && !signal.aborted && this.#previewSoon(), 1000);
			return;
		}
		if (JSON.stringify(preview) === JSON.stringify(this.#preview)) return;
		this.#preview = preview;
		this.#render();
	}

	#changed() {
		this.#render();
		this.#previewSoon();
	}

	/** @param {Partial<import("./draft.js").Draft>} change */
	#edit(change) {
		saveDraft(this.#id, Object.assign(this.#draft, change));
		if ("reference" in change) this.#showAttachment();
		this.#changed();
	}

	#editReference() {
		return openReference(this.#id, this.#draft.reference?.text ?? "", (reference) => this.#edit({ reference, id: undefined }));
	}

	#showAttachment() {
		const { reference } = this.#draft;
		fill(this.#attachment, reference && h("span", "chip", button("quiet small", () => this.#editReference(), icon("attach"), reference.label),
			iconButton("close", "Remove the chat", () => this.#edit({ reference: undefined }), "small")));
	}

	#showPolicy() {
		if (!this.#policy) return;
		this.#policy.show(this.#options.chosen.backend);
		this.#options.shared = Boolean(this.#policy.value.rivals?.length);
		this.#worktree.disabled = this.#policy.needsWorktree || this.#options.isRemote;
		this.#worktree.checked = this.#worktree.disabled || Boolean(this.#draft.worktree);
	}

	#render() {
		this.#showPolicy();
		const preview = this.#preview;
		const busy = this.#task?.busy ?? "";
		this.#options.show(preview?.options ?? undefined, preview?.account_locked);

		const switches = needsDialog(preview);
		let label = busy ? "Queue" : "Send";
		if (preview?.action === "switch") label = switches ? "Switch…" : `Switch to ${preview.backend}`;
		if (preview?.action === "side_task") label = `Ask ${preview.backend}`;
		fill(this.#send, label, !switches && icon("up"));
		this.#send.disabled = switches ? Boolean(busy) : !this.#draft.prompt.trim() || (Boolean(this.#id) && !this.#task);
		this.#send.title = switches ? busy : "Enter sends; Shift+Enter starts a new line";
		this.#stop.hidden = !busy;
		this.#input.placeholder = this.#id ? "Follow up, / for a command, @ for a side task" : "Describe the task";
	}

	async #submit() {
		const id = this.#draft.id ?? crypto.randomUUID();
		this.#edit({ id });
		const message = { ...this.#options.value, id, prompt: this.#draft.prompt, reference: this.#draft.reference?.text };
		this.#input.readOnly = true;
		try {
			if (this.#id && needsDialog(await this.#fetchPreview())) { // the preview on screen may be older than the last key press
				this.#input.readOnly = false;
				return await openSwitch({ source: this.#id, from: this.#current(), host: this.#task?.host, message, onsent: () => this.#clear() });
			}
			/** @type {Run} */
			const run = await (this.#id ? post(path`tasks/${this.#id}/runs`, message)
				: post("tasks", { ...message, ...this.#policy?.value, cwd: this.#folder.value, worktree: this.#worktree.checked }));
			this.#clear();
			if (!this.#id && this.element.isConnected) location.hash = path`#/${run.rivals ? "compare" : "task"}/${run.task}`;
		} catch (error) {
			if (this.#draft.id === id) fill(this.#problem, notice(error)).scrollIntoView({ block: "nearest" }); // otherwise its run has been seen
		}
		this.#input.readOnly = false;
		// Meanwhile the person may have gone to another field, such as the answer to a question.
		if (document.activeElement === document.body || this.element.contains(document.activeElement)) this.#input.focus();
	}

	#clear() {
		this.#input.value = "";
		this.#input.dispatchEvent(new Event("input"));
		this.#edit({ reference: undefined, chosen: undefined, worktree: undefined, policy: undefined, ticket: undefined });
		fill(this.#problem);
		this.element.dispatchEvent(new Event("sent"));
	}
}
