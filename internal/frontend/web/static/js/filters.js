// Keeps a page's search and its other filters in the browser's history, so that Back returns to them.

/**
 * Restores the filters that this history entry has, and saves each change to them. Call it before the page first loads its data.
 * @param {HTMLElement} page
 */
export function keepFilters(page) {
	const search = /** @type {HTMLInputElement | null} */ (page.querySelector("input[type=search]"));
	const segments = /** @type {HTMLElement[]} */ (Array.from(page.querySelectorAll(".segments button")));
	/** @type {{words?: string, pressed?: string[]}} */
	const { words = "", pressed = [] } = history.state ?? {};
	if (search && words) search.value = words;
	for (const segment of segments) if (segment.ariaPressed === "false" && pressed.includes(segment.innerText)) segment.click();

	const save = () => history.replaceState({ words: search?.value, pressed: segments.filter((one) => one.ariaPressed === "true").map((one) => one.innerText) }, "");
	search?.addEventListener("input", save);
	for (const segment of segments) segment.addEventListener("click", save);
}
