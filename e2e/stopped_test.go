package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
)

const slowCommand = "echo . > started; sleep 300"

// stoppedScript runs a quick command, and then one that is still running when the turn is
// stopped. Together the replies cost stoppedTokens.
var (
	stoppedScript = model.Rules(model.On("work",
		model.Reply{Shell: "true", LateUsage: true},
		model.Reply{Shell: slowCommand, LateUsage: true, Usage: model.Usage{Input: 7, Cached: 50, Output: 30}},
		model.Reply{Hang: true},
	))
	stoppedTokens = event.Tokens{Input: 107, CacheRead: 50, Output: 40, Turns: 2}
)

// stopDuringCommand drives a turn of stoppedScript, stops it, and checks its tokens.
func stopDuringCommand(t *testing.T, r *rig.Rig, h *harness.Harness, turn harness.Turn) *rig.Watcher {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, ended := new(rig.Watcher), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = h.Driver.Drive(ctx, turn, w)
	}()
	rig.Eventually(t, "the command", func() bool {
		return r.Read("started") != "" && slices.ContainsFunc(w.Record().Events, func(e event.Event) bool { return e.Text == slowCommand })
	})
	cancel()
	<-ended
	var spent event.Tokens
	for _, e := range w.Events(event.Usage) {
		spent.Add(*e.Usage)
	}
	spent.Cost = 0
	if spent != stoppedTokens {
		t.Errorf("spent %+v, want %+v", spent, stoppedTokens)
	}
	return w
}

func TestStoppedCodexCommandIsUnknown(t *testing.T) {
	for _, name := range []string{rig.CodexModel, codexCodeMode} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, stoppedScript).Codex()
			turn := r.Turn("codex", "work")
			turn.Model = name
			w := stopDuringCommand(t, r, codex.Harness(), turn)
			for source, events := range map[string][]event.Event{"stream": w.Record().Events, "transcript": readCodex(t, r, w.Record().Session)} {
				if got := codexSteps(events, event.Command); !slices.Equal(got, []string{"true: ok", slowCommand + ": unknown"}) {
					t.Errorf("%s: commands = %q", source, got)
				}
			}
			if denied := w.Events(event.Permission); len(denied) > 0 {
				t.Errorf("denied %+v", denied[0].Request)
			}
		})
	}
}

func TestStoppedClaudeKeepsItsTokens(t *testing.T) {
	r := rig.New(t, stoppedScript).Claude()
	w := stopDuringCommand(t, r, claude.Harness(), r.Turn("claude", "work"))
	if got := codexSteps(w.Record().Events, event.Command); !slices.Equal(got, []string{"true: ok", slowCommand + ": unknown"}) {
		t.Errorf("commands = %q", got)
	}
}

func TestCodexIsToldWhyItWasDenied(t *testing.T) {
	const reason = "use the staging copy"
	for _, name := range []string{rig.CodexModel, codexCodeMode} {
		for action, reply := range map[string]model.Reply{"command": {Shell: "echo new > made"}, "edit": codexWrites("made")} {
			t.Run(name+" "+action, func(t *testing.T) {
				r := rig.New(t, model.Rules(model.On("work", reply))).Codex()
				turn := r.Turn("codex", "work")
				turn.Model, turn.Access = name, access.Ask
				finishCodex(t, r, turn, &rig.Watcher{Decide: func(event.Request) event.Answer { return event.Answer{Text: reason} }})
				if requests := r.Model.Requests(); len(requests) != 2 || !strings.Contains(requests[1].Text, reason) || r.Read("made") != "" {
					t.Errorf("after %d requests the model saw %q", len(requests), r.Model.Last().Prompt)
				}
			})
		}
	}
}
