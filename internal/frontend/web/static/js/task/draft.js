// What has been typed and not sent. It is kept across a reload, until the tab closes.

/** @typedef {{text: string, label: string}} Attachment A pasted chat. */
/** @typedef {{prompt: string, reference?: Attachment, cwd?: string}} Draft */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} task Empty for a new task. @returns {Draft} */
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
