// Buttons that wait for their work, and report its failure.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./notice.js";

/**
 * @param {string} className
 * @param {() => unknown} work
 * @param {...import("./dom.js").Child} label
 */
export function button(className, work, ...label) {
	const element = h("button", { type: "button", className: `button ${className}` }, ...label);
	element.addEventListener("click", async () => {
		if (element.ariaBusy) return; // disabling it would drop the focus
		element.ariaBusy = "true";
		try {
			await work();
		} catch (error) {
			toast(error, "bad");
		}
		element.ariaBusy = null;
	});
	return element;
}

/** @param {string} shape @param {string} label @param {() => unknown} work */
export function iconButton(shape, label, work, className = "") {
	return Object.assign(button(`quiet square ${className}`, work, icon(shape)), { title: label, ariaLabel: label });
}

/** @param {string} label @param {boolean} on @param {(on: boolean) => unknown} work */
export function toggle(label, on, work) {
	return Object.assign(button("toggle", () => work(!on)), { role: "switch", ariaChecked: String(on), ariaLabel: label });
}

/**
 * A row of buttons, exactly one of which is pressed.
 * @template {string} Value
 * @param {string} label
 * @param {readonly Value[]} values
 * @param {Value} first
 * @param {(value: Value) => void} onchange
 */
export function segmentedControl(label, values, first, onchange) {
	const buttons = values.map((value) => h("button", { type: "button", ariaPressed: String(value === first), onclick: () => press(value) }, value));
	/** @param {Value} value */
	function press(value) {
		buttons.forEach((one, i) => (one.ariaPressed = String(values[i] === value)));
		onchange(value);
	}
	return h("div", { className: "segments", role: "group", ariaLabel: label }, ...buttons);
}
