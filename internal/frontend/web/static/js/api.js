// Calls the server. Addresses are relative, so they include the page's token.

import { toast } from "./ui/notice.js";

export const unreachable = "handoff web does not answer. Runs go on without it.\nStart it again, and open its new link.";

/** Waits for a module that is loaded on demand. @template Module @param {Promise<Module>} loading */
export const lazily = (loading) => loading.catch((cause) => Promise.reject(new Error(unreachable, { cause })));

/** @type {Set<string>} */
const warned = new Set();

/**
 * Builds a path with each value URL-encoded.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number | boolean)} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * Returns the data of a response, or throws its error.
 * @param {"GET" | "POST" | "PUT" | "DELETE"} method
 * @param {string} route
 * @param {{body?: object, signal?: AbortSignal, warn?: (warning: string) => void}} [options] Without `warn`, a warning is a toast.
 * @returns {Promise<any>}
 */
export async function call(method, route, { body, signal, warn = method === "GET" ? warnOnce : warnNow } = {}) {
	const response = await fetch(`api/${route}`, { method, body: body && JSON.stringify(body), signal }).catch((cause) => {
		throw signal?.aborted ? cause : new Error(unreachable, { cause });
	});
	if (response.headers.get("Content-Type") !== "application/json") throw new Error(await response.text());
	const { data, error, warnings = [] } = await response.json();
	if (error) throw new Error(error);
	for (const warning of warnings) warn(warning);
	return data;
}

/** @param {string} warning */
function warnNow(warning) {
	warned.add(warning);
	toast(warning, "warn");
}

/** The config's warnings come with every response. @param {string} warning */
function warnOnce(warning) {
	if (!warned.has(warning)) warnNow(warning);
}

/** @param {string} route @param {AbortSignal} [signal] */
export const get = (route, signal) => call("GET", route, { signal });

/** @param {string} route @param {object} [body] */
export const post = (route, body) => call("POST", route, { body });

/**
 * Returns a function that starts work after a pause in the calls. Each call aborts the previous work.
 * @param {(signal: AbortSignal) => void} work
 */
export function debounce(work, pause = 200) {
	let previous = new AbortController();
	return () => {
		previous.abort();
		const { signal } = (previous = new AbortController());
		setTimeout(() => signal.aborted || work(signal), pause);
	};
}

/** Returns a function that calls work, one call at a time. All calls made meanwhile become one more. @param {() => Promise<unknown>} work */
export function oneAtATime(work) {
	let [busy, again] = [false, false];
	return async function run() {
		again = busy;
		if (busy) return;
		busy = true;
		await work().finally(() => (busy = false));
		if (again) await run();
	};
}
