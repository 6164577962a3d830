// Builds elements. A string is always text: the content policy forbids parsing one as HTML.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] A string is the class.
 * @param {...Child} children
 */
export function h(tag, properties, ...children) {
	const element = document.createElement(tag);
	if (properties) Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
	return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
	element.replaceChildren(...children.flatMap((child) => child || []));
	return element;
}

/**
 * Sets an element's children, without moving those that it already has.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
	const kept = new Set(children);
	for (const child of Array.from(parent.children)) if (!kept.has(child)) child.remove();
	children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

/** @type {WeakMap<Element, string>} */
const builtFrom = new WeakMap();

/**
 * Shows one child for each item. The child of an item that has not changed is kept, with its focus and input.
 * @template Item
 * @param {Element} parent
 * @param {Item[]} items
 * @param {(item: Item) => Element} build
 */
export function renderList(parent, items, build) {
	const known = new Map(Array.from(parent.children, (child) => [builtFrom.get(child), child]));
	setChildren(parent, items.map((item) => {
		const key = JSON.stringify(item);
		const child = known.get(key) ?? build(item);
		builtFrom.set(child, key);
		return child;
	}));
}
