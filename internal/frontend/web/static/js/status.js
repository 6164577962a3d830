// The tasks that the person is not finished with, as `handoff status` has them. They are followed in a background tab too.

import { get, oneAtATime } from "./api.js";

const pollInterval = 2000;
/** Git is asked when a task has changed, and on every this many polls, since a branch may have moved. */
const gitPolls = 5;
/** In milliseconds. The page loads first. */
const firstAskDelay = 500;

/** @type {{tasks: TaskStatus[], loaded: boolean}} */
export const status = { tasks: [], loaded: false };

/** Whether nothing more happens to a task until the person acts. @param {TaskStatus} task */
export const waitsForPerson = ({ state }) => state !== "running" && state !== "queued";

/** @param {string} id */
export const statusOf = (id) => status.tasks.find(({ task }) => task === id);

/** Reads the status without waiting for git. If it has changed, the window gets a "statuschange" with the tasks as they were. */
export const refreshStatus = oneAtATime(async () => {
	const tasks = await get("status?quick=true").catch(() => null); // the sidebar shows why its own request fails
	if (!tasks || (status.loaded && JSON.stringify(tasks) === JSON.stringify(status.tasks))) return;
	const isFirst = !status.loaded;
	const before = isFirst ? tasks : status.tasks;
	Object.assign(status, { tasks, loaded: true });
	dispatchEvent(new CustomEvent("statuschange", { detail: before }));
	if (isFirst) setTimeout(askGit, firstAskDelay);
	else askGit();
});

/** The server stores what git says, so the next quick reading has it. */
const askGit = oneAtATime(async () => {
	if (status.tasks.length > 0) await get("status").then(refreshStatus, () => {});
});

export function followStatus() {
	addEventListener("taskchange", refreshStatus);
	poll(1);
}

/** It does not use setInterval, which a browser slows to once a minute in a background tab. @param {number} count */
async function poll(count) {
	await refreshStatus();
	if (count % gitPolls === 0 && !document.hidden) askGit();
	setTimeout(poll, pollInterval, count + 1);
}
