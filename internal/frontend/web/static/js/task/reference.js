// The dialog that attaches a pasted chat to the draft. A draft has at most one.

import { call, debounce } from "../api.js";
import { field, openForm } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { notice } from "../ui/notice.js";
import { keepTyped } from "./draft.js";

/** @param {string} task @param {string} pasted @param {(attachment: import("./draft.js").Attachment) => void} attach */
export function openReference(task, pasted, attach) {
	const preview = h("div", "chat");
	/** @param {AbortSignal} [signal] */
	async function read(signal) {
		/** @type {HTMLElement[]} */
		const warnings = [];
		/** @type {Reference} */
		const reference = await call("POST", "references", { body: { text: chat.value }, signal, warn: (warning) => warnings.push(notice(warning, "warn")) });
		return { ...reference, warnings };
	}
	const refresh = debounce(async (signal) => {
		if (!chat.value.trim()) return fill(preview);
		const shown = await read(signal).then(messages, (error) => [notice(error)]);
		return signal.aborted || fill(preview, ...shown);
	});
	const chat = h("textarea", { value: pasted, rows: 7, required: true, placeholder: "Paste a conversation, or its export as JSON", oninput: refresh });
	const forget = keepTyped(`chat for ${task}`, chat);
	async function submit() {
		const reference = await read();
		forget();
		attach({ text: chat.value, label: `${reference.title || "Pasted chat"} · ${plural(reference.messages.length, "message")}` });
	}
	openForm({ title: "Attach a chat", action: "Attach", submit },
		field("The chat", chat, "Secrets are taken out, and the agent is told that it is history. Nothing goes to an agent until you send your message."), preview);
	refresh();
}

/** @param {Reference & {warnings: HTMLElement[]}} reference */
function messages({ messages: kept, warnings }) {
	return [
		...warnings,
		h("h3", "", `The agent gets ${plural(kept.length, "message")}`),
		...kept.map(({ role, text }) => h("p", "", role && h("strong", "", `${role}: `), text)),
	];
}
