package conformance

import (
	"fmt"
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["opencode"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("opencode")
		r.Env["OPENCODE_DISABLE_MODELS_FETCH"], r.Env["OPENCODE_DISABLE_AUTOUPDATE"], r.Env["npm_config_offline"] = "1", "1", "true"
		configure := func(more string) {
			r.Write(r.Home+"/.config/opencode/opencode.json", fmt.Sprintf(`{
	"$schema": "https://opencode.ai/config.json", %s
	"model": "scripted/a", "enabled_providers": ["scripted"],
	"provider": {"scripted": {
		"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
		"models": {"a": {}, "b": {"reasoning": true, "variants": {"high": {"reasoningEffort": "high"}, "low": {"reasoningEffort": "low"}}}}
	}}
}`, more, r.Model.URL))
		}
		configure("")
		return harnessSetup{onboard: func() {}, model: "scripted/b", allowAll: func() {
			configure(`"permission": {"bash": "allow", "*": "allow"}, "agent": {"build": {"permission": {"*": "allow"}}},`)
		}}
	}
}
