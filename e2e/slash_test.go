package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

func TestSlashCommandsReachTheHarness(t *testing.T) {
	for _, backend := range []string{"claude", "codex"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, model.Rules(model.On("Begin", model.Reply{Say: "Begun."}))).Claude().Codex().Handoff()
			r.Write(filepath.Join(r.Home, ".handoff", "config.yaml"), fmt.Sprintf(`backends:
  claude: {type: claude, env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: %s}}
  codex: {type: codex}
`, r.Model.URL, rig.ClaudeKey))
			if out, err := r.Command("handoff", "run", "--backend", backend, "--text", "/compact").CombinedOutput(); err == nil || !strings.Contains(string(out), "needs a session") {
				t.Errorf("a new task was given /compact: %v\n%s", err, out)
			}
			r.Run("handoff", "run", "--backend", backend, "--text", "Begin")
			r.Run("handoff", "resume", "--text", "/Compact")
			if !slices.ContainsFunc(r.Model.Requests(), func(q model.Request) bool { return q.Compacting }) {
				t.Error("the model was not asked for a summary")
			}
			report := strings.Join(strings.Fields(r.Run("handoff", "brief", "1", "--json")), "")
			if !strings.Contains(report, `"manual":1`) || strings.Contains(report, "/compact") {
				t.Errorf("want one manual compaction, and no prompt for it: %s", report)
			}
			r.Run("handoff", "resume", "--text", "Go on")
			if !strings.Contains(r.Model.Last().Text, "The conversation so far.") {
				t.Error("the next turn does not start from the summary")
			}
			if backend != "claude" {
				return
			}
			if out := r.Run("handoff", "resume", "--text", "/context"); !strings.Contains(out, "Context Usage") {
				t.Errorf("/context printed:\n%s", out)
			}
			r.Run("handoff", "resume", "--text", "/init")
			if !strings.Contains(r.Model.Last().Text, "<command-name>/init") {
				t.Error("/init was not expanded")
			}
		})
	}
}
