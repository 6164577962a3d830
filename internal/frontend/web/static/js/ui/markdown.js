// Shows Markdown, which the server has made into a tree of harmless elements.

import { h } from "./dom.js";

/** @param {Markdown | null | undefined} tree */
export const markdownView = (tree) => append(h("div", "prose"), tree ?? []);

/** @param {HTMLElement} parent @param {Markdown} nodes */
function append(parent, nodes) {
	for (const node of nodes) {
		if (typeof node === "string") parent.append(node);
		else if (node.href) parent.append(append(h("a", { href: node.href, title: node.href, target: "_blank", rel: "noopener noreferrer" }), node.children ?? []));
		else parent.append(append(node.tag === "ol" ? h("ol", { start: node.start ?? 0 }) : h(node.tag), node.children ?? []));
	}
	return parent;
}
