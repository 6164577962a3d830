package conformance

import (
	"testing"

	"handoff/e2e/rig"
)

func init() {
	setups["claude"] = func(_ *testing.T, r *rig.Rig) harnessSetup {
		r.Claude()
		return harnessSetup{question: askUser("AskUserQuestion"), model: "scripted-b", backendEnv: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"}, allowAll: func() {
			r.Write(r.Home+"/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write"]}}`)
		}}
	}
}
