package conformance

import (
	"strings"
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["codex"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Codex()
		config := r.Home + "/.codex/config.toml"
		r.Write(config, strings.Replace(r.Read(config), rig.CodexModel, "gpt-6-sol", 1))
		return harnessSetup{model: rig.CodexModel, allowAll: func() {
			r.Write(config, "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n"+r.Read(config))
		}}
	}
}
