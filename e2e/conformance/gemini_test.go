package conformance

import (
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["gemini"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("gemini")
		r.Env["GEMINI_API_KEY"], r.Env["GOOGLE_GEMINI_BASE_URL"], r.Env["GEMINI_CLI_TRUST_WORKSPACE"] = "dummy", r.Model.URL, "true"
		r.Write(r.Home+"/.gemini/settings.json", `{
	"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
	"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}
}`)
		return harnessSetup{onboard: func() {}, model: "gemini-3-flash-preview", allowAll: func() {
			r.Write(r.Home+"/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\nallowRedirection = true\n")
		}}
	}
}
