// The backends that the page may offer, and the colour of each.

import { get } from "./api.js";
import { h } from "./ui/dom.js";

/** @type {Choices} */
export const choices = { backends: [], hosts: [], default: "", cwd: "" };

const hues = [40, 170, 265, 330, 230, 130, 85, 300, 10, 200];

/** @type {string[]} */
const seen = [];

/** A broken config leaves no choices, but the history can still be read. */
export async function refreshChoices() {
	Object.assign(choices, { problem: "" }, await get("choices").catch((error) => ({ backends: [], problem: error.message })));
	for (const backend of choices.backends) colourOf(backend.name);
}

/** @param {string} name */
export const backendNamed = (name) => choices.backends.find((backend) => backend.name === name);

/** @param {string} backend */
export function colourOf(backend) {
	if (!seen.includes(backend)) seen.push(backend);
	return `oklch(0.68 0.14 ${hues[seen.indexOf(backend) % hues.length]})`;
}

/** A backend's colour and name. @param {string} backend @param {string} [host] Where it works, if that is another machine. */
export function backendTag(backend, host) {
	const tag = h("span", "backend", backend, host && `@${host}`);
	tag.style.setProperty("--colour", colourOf(backend));
	return tag;
}
