// Formats numbers and times.

/** @param {number} n */
export const count = (n) => new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format(n).replace("K", "k");

/** @param {number} dollars */
export const cost = (dollars) => dollars.toLocaleString("en", { style: "currency", currency: "USD", maximumSignificantDigits: dollars > 0 && dollars < 0.01 ? 2 : undefined });

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** The size of a text as it is sent. @param {string} text */
export function size(text) {
	const bytes = new Blob([text]).size;
	return bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(1)} KB`;
}

/** @template Item @param {Item[]} items @param {(item: Item) => number} of */
export const total = (items, of) => items.reduce((sum, item) => sum + of(item), 0);

/** All tokens, including cached ones. @param {Tokens} t */
export const tokens = (t) => t.input_tokens + t.output_tokens + t.cache_read_input_tokens + t.cache_creation_input_tokens;

/** @param {string | Date} time */
export const day = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export function ago(time) {
	const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
	if (minutes < 1) return "now";
	if (minutes < 60) return `${minutes}m ago`;
	return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : day(time);
}

/** @param {string} from @param {string} to */
export const duration = (from, to) => seconds((Date.parse(to) - Date.parse(from)) / 1000);

/** @param {number} exact */
export function seconds(exact) {
	const n = Math.max(1, Math.round(exact));
	if (n < 60) return `${n}s`;
	return n < 3600 ? `${Math.floor(n / 60)}m ${n % 60}s` : `${Math.floor(n / 3600)}h ${Math.floor(n / 60) % 60}m`;
}

/** @param {string} folder */
export const folderName = (folder) => folder.split(/[\\/]/).at(-1) || folder;
