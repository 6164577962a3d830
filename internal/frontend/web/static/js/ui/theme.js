// Light or dark. The page follows the system until the person chooses.

import { iconButton } from "./button.js";

const root = document.documentElement.style;

export function themeButton() {
	root.colorScheme = localStorage.getItem("theme") ?? "";
	return iconButton("theme", "Light or dark", () => {
		const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
		const next = (root.colorScheme || system) === "dark" ? "light" : "dark";
		root.colorScheme = next === system ? "" : next;
		localStorage.setItem("theme", root.colorScheme);
	});
}
