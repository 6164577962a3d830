package conformance

import (
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["copilot"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("copilot")
		r.Env["COPILOT_OFFLINE"], r.Env["COPILOT_AUTO_UPDATE"], r.Env["COPILOT_MODEL"] = "true", "false", "a"
		r.Env["COPILOT_PROVIDER_BASE_URL"], r.Env["COPILOT_PROVIDER_API_KEY"] = r.Model.URL+"/v1", "dummy"
		r.Write(r.Home+"/.copilot/settings.json", "{}\n")
		trust := func() { r.Write(r.Home+"/.copilot/config.json", `{"trustedFolders": ["`+r.Dir+`"]}`) }
		return harnessSetup{onboard: trust, model: "claude-sonnet-4.6", allowAll: func() { r.Env["COPILOT_ALLOW_ALL"] = "true" }}
	}
}
