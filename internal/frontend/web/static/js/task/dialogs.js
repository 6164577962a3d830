// Opens a task's dialogs. Each is loaded when it is first opened, so that the page does not wait for it.

import { lazily } from "../api.js";

/** The page is busy until the dialog is open. @template Module @param {Promise<Module>} loading @param {(module: Module) => void} open */
async function whenLoaded(loading, open) {
	document.body.ariaBusy = "true";
	try {
		open(await lazily(loading));
	} finally {
		document.body.ariaBusy = null;
	}
}

/** @type {(...what: Parameters<typeof import("./changes.js").openChanges>) => Promise<void>} */
export const openChanges = (...what) => whenLoaded(import("./changes.js"), (module) => module.openChanges(...what));

/** @type {(...what: Parameters<typeof import("./reference.js").openReference>) => Promise<void>} */
export const openReference = (...what) => whenLoaded(import("./reference.js"), (module) => module.openReference(...what));

/** @type {(...what: Parameters<typeof import("./switch.js").openSwitch>) => Promise<void>} */
export const openSwitch = (...what) => whenLoaded(import("./switch.js"), (module) => module.openSwitch(...what));
