package e2e

import (
	"math"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// Every turn here makes one request, so each must cost the same as the first.
func TestClaudeCostsOnlyItsOwnTurn(t *testing.T) {
	const session = "11111111-1111-4111-8111-111111111111"
	for name, filter := range map[string]string{
		"current":           "cat",
		"with only a total": "sed -u s/model_usage_since_last_result/unknown/",
	} {
		t.Run(name, func(t *testing.T) {
			r := claudeRig(t, model.Reply{Say: "Done."})
			turn := r.Turn("claude", "go")
			turn.Command = append([]string{"/bin/sh", "-c", `"$@" | ` + filter, "sh"}, turn.Command...)
			cost := func(turn harness.Turn) float64 {
				_, w := driveClaude(t, turn, nil)
				return w.Events(event.Usage)[0].Usage.Cost
			}
			want := cost(turn)
			check := func(when string) {
				if got := cost(turn); want <= 0 || math.Abs(got-want) > 1e-9 {
					t.Errorf("%s: cost %g, want %g", when, got, want)
				}
			}
			r.Run("claude", "-p", "go", "--session-id", session)
			turn.Session = session
			check("begun outside")

			continueInInterface(t, r, session)
			turn.PriorUsage.Cost = want
			check("continued in the interface")
			turn.Fork = true
			check("forked")
		})
	}
}

// continueInInterface gives a session one more turn in Claude Code's terminal UI.
func continueInInterface(t *testing.T, r *rig.Rig, session string) {
	t.Helper()
	r.TrustFolder()
	r.Model.SetScript(model.Rules(model.On("go", model.Reply{Say: "Done."}), model.On("onward", model.Reply{Say: "Continued."})))
	pane := r.Pane(80, 24, "claude", "--resume", session, "onward")
	pane.Await("Continued.")
	rig.Eventually(t, "the interface to end", func() bool { pane.Press("C-c"); return pane.Ended() })
}
