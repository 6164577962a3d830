// Each harness's logins, and how much of their quota is spent.

import { call, get, path, post } from "../api.js";
import { button, iconButton } from "../ui/button.js";
import { confirmFirst, field, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { toast, withCodeSpans } from "../ui/notice.js";
import { empty, intro, loaded } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { harnessSelect, loginBadge } from "./fields.js";

/** @type {import("./settings.js").Tab} */
export function accounts(harnesses, signal) {
	const keeping = harnesses.filter((harness) => harness.accounts);
	const list = loaded(async () => {
		/** @type {Account[]} */
		const all = await get("accounts", signal);
		if (all.length === 0) return [empty("account", "No accounts", `Install ${keeping.map(({ title }) => title).join(" or ")}, and its login will be listed here.`)];
		return keeping.flatMap(({ type, title }) => {
			const own = all.filter((account) => account.harness === type);
			return own.length > 0 ? [h("h2", "", title), h("div", "card rows", ...own.map((account) => row(account, list.reload)))] : [];
		});
	});
	const add = () => openForm({ title: "Add an account", action: "Add", submit: (values) => post("accounts", values).then(list.reload) },
		h("div", "pair", field("Name", h("input", { name: "name", required: true, placeholder: "Work" })), field("Harness", harnessSelect(keeping))),
		h("p", "hint", "You then log in from a terminal, with the harness's own login."));
	return [intro("Each account has its own login, settings and sessions.", button("", list.reload, "Refresh"), button("primary", add, icon("plus"), "Add an account")), list.element];
}

/** @param {Account} account @param {() => Promise<void>} reload */
function row(account, reload) {
	const route = path`accounts/${account.harness}/${account.id}`;
	const advice = account.problem || (account.logged_in === false ? `To log in, run \`handoff accounts login ${account.id} --harness ${account.harness}\`.` : "");
	async function remove() {
		const warning = await get(`${route}/warning`);
		const submit = () => call("DELETE", route, { warn: (other) => other === warning || toast(other, "warn") }).then(reload);
		confirmFirst(`Remove ${account.name}?`, `Its login and sessions are kept in \`${account.home}\`.`, "Remove", submit, warning);
	}
	const quotas = [quota("5 hours", account.five_hour), quota("7 days", account.seven_day)];
	return h("div", "row",
		h("div", "",
			h("strong", "name", account.name, account.in_use && badge("in use", "accent"), loginBadge(account)),
			h("div", "facts", h("span", "", account.home), account.logged_in && !quotas.some(Boolean) && h("span", "", "no quota reported")),
			advice && h("p", "advice", ...withCodeSpans(advice)),
			quotas.some(Boolean) && h("div", "pair", ...quotas)),
		h("div", "controls",
			!account.in_use && button("", () => post(`${route}/use`).then(reload), "Use"),
			account.id !== "default" && iconButton("trash", `Remove ${account.name}`, remove)));
}

/** @param {string} period @param {Quota | null} spent */
function quota(period, spent) {
	return spent && h("label", `quota${spent.used_percent >= 90 ? " low" : ""}`,
		h("span", "", `${period}: ${Math.round(spent.used_percent)}% used`),
		h("progress", { max: 100, value: spent.used_percent }),
		spent.resets_at && h("small", "", `Resets ${when(spent.resets_at)}`));
}
