// Tells the person of tasks that wait for them, in the tab's title and, if they ask for it, with a notification.

import { path } from "./api.js";
import { status, statusOf, waitsForPerson } from "./status.js";
import { iconButton } from "./ui/button.js";
import { toast } from "./ui/notice.js";
import { setTitlePrefix } from "./ui/page.js";
import { stateLabel } from "./ui/status.js";

const supported = "Notification" in window;
const isOn = () => supported && Notification.permission === "granted" && localStorage.getItem("notify") === "on";

export function callForAttention() {
	addEventListener("statuschange", (event) => {
		const waiting = status.tasks.filter(waitsForPerson);
		const isAsked = waiting.some(({ state }) => state === "needs-you");
		setTitlePrefix(waiting.length > 0 ? `(${waiting.length}) ${isAsked ? "Needs you · " : ""}` : "");
		document.body.classList.toggle("waiting", waiting.length > 0); // for the button that opens the drawer
		if (isOn() && !document.hasFocus() && event instanceof CustomEvent) notifyOfChanges(event.detail);
	});
}

/** @param {TaskStatus[]} before */
function notifyOfChanges(before) {
	for (const task of status.tasks.filter(waitsForPerson)) {
		if (!before.some((old) => old.task === task.task && old.state === task.state && old.reason === task.reason)) notify(task, stateLabel(task), task.reason);
	}
	for (const task of before) if (task.state === "running" && !statusOf(task.task)) notify(task, "Ended", "");
}

/** @param {TaskStatus} task @param {string} label @param {string} body */
function notify({ task, title }, label, body) {
	// With the tag, several tabs show one notification.
	const shown = new Notification(`${label}: ${title}`, { body, icon: "icon.svg", tag: `${task} ${label} ${body}` });
	shown.addEventListener("click", () => {
		location.hash = path`#/task/${task}`;
		focus();
		shown.close();
	});
}

export function notifyButton() {
	const element = iconButton("bell", "Notify me", async () => {
		const wanted = !isOn();
		if (wanted && (await Notification.requestPermission()) !== "granted") throw new Error("The browser blocks this page's notifications.\nAllow them in its site settings.");
		localStorage.setItem("notify", wanted ? "on" : "");
		element.ariaPressed = String(wanted);
		toast(wanted ? "While you are in another window, you are told when a task ends or needs you." : "Notifications are off.");
	});
	return Object.assign(element, { hidden: !supported, ariaPressed: String(isOn()) });
}
