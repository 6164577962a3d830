package conformance

import (
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
)

func TestPluginMovesASessionAtItsLimit(t *testing.T) {
	for _, harnessType := range []string{"pi", "omp"} {
		t.Run(harnessType, func(t *testing.T) {
			x := withPlugin(t, harnessType, func(*harnessTest) {})
			x.Config("backends:\n  other: {type: scripted, env: {SCRIPT: say The lexer is ported.}}\n")
			x.Model.SetScript(model.Always(model.Reply{Status: 402, Error: "Insufficient balance"}))
			cmd, err := x.h.Opener.Open(x.turn("port the parser", access.Workspace))
			if err != nil {
				t.Fatal(err)
			}
			p := x.Pane(240, 50, "env", slices.Concat([]string{"-u", "TMUX", "OMP_SKIP_SETUP=1"}, cmd.Env, cmd.Args)...)
			p.Await(`type "switch to other"`)
			p.Enter("switch to other", func() bool { return len(x.Runs()) > 0 })
			rig.Eventually(t, "the run to end", func() bool { return len(x.Runs()) == 1 && x.Runs()[0].EndedAt != nil })

			x.Model.SetScript(model.Always(model.Reply{Say: "Carrying on."}))
			p.Enter("where are we", func() bool { return strings.Contains(p.Screen(), "Carrying on.") })
			told := func(r model.Request) bool { return strings.Contains(r.Text, "The lexer is ported.") }
			asked := func(r model.Request) bool { return strings.Contains(r.Text, "switch to other") }
			if requests := x.Model.Requests(); !slices.ContainsFunc(requests, told) || slices.ContainsFunc(requests, asked) {
				t.Errorf("the model was last sent:\n%s", x.Model.Last().Text)
			}
		})
	}
}
