// What has been typed and not sent. It is kept across a reload, until the tab closes.

/** @typedef {{text: string, label: string}} Attachment A pasted chat. */

/**
 * @typedef {object} Draft
 * @property {string} prompt
 * @property {Attachment} [reference]
 * @property {string} [cwd]
 * @property {boolean} [worktree]
 * @property {Chosen} [chosen] What the pickers hold.
 * @property {Policy} [policy] A new task's other options.
 * @property {string} [chosenOn] The task's backend when that was chosen.
 * @property {string} [ticket] The part of the prompt that a ticket gave.
 * @property {string} [id] Set when the message is first sent, so that the server can recognise a repeat.
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} task Empty for a new task. A dialog's field has a name of its own. @returns {Draft} */
export const loadDraft = (task) => drafts.get(task) ?? JSON.parse(sessionStorage.getItem(`draft ${task}`) ?? `{"prompt": ""}`);

/** @param {string} task @param {Draft} draft */
export function saveDraft(task, draft) {
	drafts.set(task, draft);
	try {
		sessionStorage.setItem(`draft ${task}`, JSON.stringify(draft));
	} catch {
		sessionStorage.removeItem(`draft ${task}`); // it is too long to store, and an older draft must not be restored
	}
}

/**
 * Keeps what is typed in a dialog's field, even if the dialog is closed. Returns a function that forgets it.
 * @param {string} name
 * @param {HTMLTextAreaElement} field
 */
export function keepTyped(name, field) {
	field.value = loadDraft(name).prompt || field.value;
	field.addEventListener("input", () => saveDraft(name, { prompt: field.value }));
	return () => saveDraft(name, { prompt: "" });
}
