package conformance

import (
	"testing"

	"handoff/e2e/rig"
)

func init() {
	subjects["claude"] = func(_ *testing.T, r *rig.Rig) subject {
		r.Claude()
		return subject{question: askUser("AskUserQuestion"), model: "scripted-b", own: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"}, allowAll: func() {
			r.Write(r.Home+"/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write"]}}`)
		}}
	}
}
