// Receives a task's updates while its page is visible.

import { path, unreachable } from "../api.js";

/**
 * Returns a function that reconnects, and so starts again from the last page of the task.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(update: Update) => void} receive
 * @param {(message: string) => void} fail
 */
export function subscribe(id, signal, receive, fail) {
	/** @type {EventSource | undefined} */
	let source;
	function connect() {
		source?.close();
		// A browser keeps only six connections to a server, for all of its tabs.
		if (signal.aborted || document.hidden) return;
		source = new EventSource(path`api/tasks/${id}/stream`);
		source.addEventListener("update", ({ data }) => receive(JSON.parse(data)));
		source.addEventListener("error", () => fail(unreachable));
		source.addEventListener("failure", ({ data }) => {
			source?.close();
			fail(JSON.parse(data));
		});
	}
	document.addEventListener("visibilitychange", connect, { signal });
	signal.addEventListener("abort", connect);
	connect();
	return connect;
}
