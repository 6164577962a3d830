// Describes a cost: its amount, its sources, and whether it is partial or notional.

import { cost, total } from "./format.js";

/** The amount, which is "" if there is nothing to price, and the notes on it. @param {CostTotal[]} parts */
export function describeCost(parts) {
	const sources = Array.from(new Set(parts.flatMap((part) => part.cost_sources))).toSorted();
	const partial = parts.some((part) => part.cost_unknown_runs > 0);
	if (sources.length === 0) return { amount: partial ? "unknown" : "", notes: "" };
	const [dollars, notional] = [total(parts, (part) => part.cost_usd), total(parts, (part) => part.cost_notional_usd)];
	const notes = [...sources, partial && "partial", notional > 0 && (notional < dollars ? `${cost(notional)} notional` : "notional")];
	return { amount: cost(dollars), notes: notes.filter(Boolean).join(", ") };
}

/** Such as "$0.42 (table, partial)". @param {CostTotal[]} parts */
export function totalCost(parts) {
	const { amount, notes } = describeCost(parts);
	return notes ? `${amount} (${notes})` : amount;
}

/** The cost of some runs, as one of a line of facts. @param {Run[]} runs */
export function costOfRuns(runs) {
	const text = totalCost(runs.map(({ usage, cost_source: source = "none", cost_partial: partial, cost_notional: notional }) => ({
		cost_usd: usage.cost_usd,
		cost_sources: source === "none" || source === "unknown" ? [] : [source],
		cost_unknown_runs: source === "unknown" || partial ? 1 : 0,
		cost_notional_usd: notional ? usage.cost_usd : 0,
	})));
	return text === "unknown" ? "cost unknown" : text;
}
