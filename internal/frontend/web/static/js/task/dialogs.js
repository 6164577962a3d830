// Opens a task's dialogs. Each is loaded when it is first opened, so that the page does not wait for it.

import { lazily } from "../api.js";

/** @param {Parameters<typeof import("./changes.js").openChanges>} what */
export const openChanges = async (...what) => (await lazily(import("./changes.js"))).openChanges(...what);

/** @param {Parameters<typeof import("./reference.js").openReference>} what */
export const openReference = async (...what) => (await lazily(import("./reference.js"))).openReference(...what);

/** @param {Parameters<typeof import("./switch.js").openSwitch>} what */
export const openSwitch = async (...what) => (await lazily(import("./switch.js"))).openSwitch(...what);
