// Line icons on a grid of 20.

const ring = "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15";

/** @type {Record<string, string>} */
const shapes = {
	access: "M10 2.5l6 2.2v5c0 3.7-2.5 6.4-6 7.8-3.5-1.4-6-4.1-6-7.8v-5z",
	account: "M10 3.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M4 16.5c.8-2.7 3-4 6-4s5.2 1.3 6 4",
	alert: "M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.2v.1",
	attach: "M15.5 9.5l-5.5 5.5a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-6 6a1.1 1.1 0 0 1-1.6-1.6l5.3-5.2",
	bell: "M4 14.5h12l-1.5-2.2V8a4.5 4.5 0 0 0-9 0v4.3zM8.5 17h3",
	branch: "M6 3v10M6 13a2 2 0 1 0 0 4 2 2 0 0 0 0-4M14 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4M14 8c0 3-8 1.5-8 5",
	check: "M4.5 10.5l3.5 3.5 7.5-8",
	chevron: "M6 8l4 4 4-4",
	circle: ring,
	clock: `${ring}M10 6v4l2.5 2`,
	close: "M5 5l10 10M15 5l-10 10",
	command: "M4 6l4 4-4 4M10.5 14.5h5.5",
	compare: "M3 4h5.5v12H3zM11.5 4H17v12h-5.5z",
	compact: "M7 3.5l3 3 3-3M7 16.5l3-3 3 3M4 10h12",
	copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
	diff: "M10 3.5v8M6 7.5h8M6 16h8",
	done: `${ring}M7 10.2l2.2 2.2 3.8-4.4`,
	down: "M10 4v12M5 11l5 5 5-5",
	edit: "M3.5 16.5l.8-3.6 9-9a1.98 1.98 0 0 1 2.8 2.8l-9 9zM12 5.2l2.8 2.8",
	folder: "M2.5 15.5v-11h5l2 2h8v9z",
	host: "M3 4h14v9H3zM7 16.5h6M10 13v3.5",
	menu: "M3.5 5.5h13M3.5 10h13M3.5 14.5h13",
	model: "M10 2.5l6.5 3.7v7.6L10 17.5l-6.5-3.7V6.2zM3.5 6.2L10 10l6.5-3.8M10 10v7.5",
	plan: "M8 5.5h8.5M8 10h8.5M8 14.5h8.5M4 5.5h.1M4 10h.1M4 14.5h.1",
	plus: "M10 4v12M4 10h12",
	progress: `${ring}M10 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4`,
	question: `${ring}M8 8a2 2 0 1 1 3 1.7c-.7.4-1 .8-1 1.5M10 13.8v.1`,
	reasoning: "M10 2.5a5 5 0 0 0-2.5 9.3v2.2h5v-2.2A5 5 0 0 0 10 2.5M8.2 17h3.6",
	right: "M4 10h12M11 5l5 5-5 5",
	search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M13 13l3.5 3.5",
	sessions: "M3 4h14v9.5H9l-3.5 3v-3H3z",
	settings: "M3 6h8M15 6h2M3 14h2M9 14h8M13 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4M7 12a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
	stop: "M5.5 5.5h9v9h-9z",
	switch: "M3.5 7h12l-3-3M16.5 13h-12l3 3",
	theme: "M16.5 11.5a6.8 6.8 0 1 1-8-8 5.7 5.7 0 0 0 8 8",
	tickets: "M2.5 5h15v3a2 2 0 0 0 0 4v3h-15v-3a2 2 0 0 0 0-4zM12.5 7.5v5",
	tool: "M7 3v3.5M13 3v3.5M5 6.5h10V9a5 5 0 0 1-10 0zM10 14v3.5",
	trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6l.7-10.5",
	up: "M10 16V4M5 9l5-5 5 5",
	upload: "M10 13V3.5M6 7.5l4-4 4 4M3.5 13v3.5h13V13",
	usage: "M4.5 16.5V10M10 16.5v-13M15.5 16.5V7",
};

/** @param {string} name */
export function icon(name) {
	const [svg, line] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
	line.setAttribute("d", shapes[name]);
	svg.setAttribute("viewBox", "0 0 20 20");
	svg.setAttribute("class", `icon icon-${name}`);
	svg.ariaHidden = "true";
	svg.append(line);
	return svg;
}
