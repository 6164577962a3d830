package conformance

import (
	"fmt"
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["pi"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Install("pi")
		r.Env["PI_OFFLINE"], r.Env["PI_TELEMETRY"] = "1", "0"
		r.Write(r.Home+"/.pi/agent/models.json", fmt.Sprintf(`{"providers": {"scripted": {
	"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "dummy",
	"models": [{"id": "a"}, {"id": "b", "reasoning": true}]
}}}`, r.Model.URL))
		r.Write(r.Home+"/.pi/agent/settings.json", `{
	"defaultProvider": "scripted", "defaultModel": "a", "retry": {"maxRetries": 1, "baseDelayMs": 1}, "compaction": {"keepRecentTokens": 100}
}`)
		return harnessSetup{model: "scripted/b"}
	}
}
