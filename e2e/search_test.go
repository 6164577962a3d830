package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/search"
	"handoff/internal/store"
)

// The sessions of the real agents are found, counted once through a follow-up and a fork,
// and opened from another folder.
func TestSearchRealSessions(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"opus", "codex"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, func(model.Request) model.Reply {
				return model.Reply{Say: "That test is flaky.", Usage: model.Usage{Input: 900, Output: 30, Cached: 400}}
			}).WithAgents()
			r.Run("handoff", "run", "--backend", backend, "--text", "Why is CI red?")
			first := r.Show()
			r.Run("handoff", "search", "flaky")
			r.Run("handoff", "resume", first.ID, "--text", "And the walrus?")
			r.Run("handoff", "fork", first.ID, "--text", "Try the narwhal.")

			var runs, sessions []store.Usage
			decodeOutput(t, r, &runs, "usage", "--by", "task")
			decodeOutput(t, r, &sessions, "usage", "--by", "task", "--sessions")
			if len(runs) != 2 || !slices.EqualFunc(runs, sessions, func(a, b store.Usage) bool {
				return a.Task == b.Task && a.Input == b.Input && a.Output == b.Output && a.CacheRead == b.CacheRead && a.Output > 0
			}) {
				t.Errorf("the runs used %+v\nthe sessions %+v", runs, sessions)
			}

			r.Run("rm", "-r", r.Home+"/.handoff/runs") // now they are sessions from outside handoff
			var found []search.Result
			decodeOutput(t, r, &found, "search", "flaky", "walrus")
			if !slices.ContainsFunc(found, func(one search.Result) bool {
				return one.Command == "handoff open "+first.SessionID && one.Dir == r.Dir
			}) {
				t.Fatalf("found %+v", found)
			}
			r.TrustFolder()
			// With the session's own model, Codex would first offer a newer one.
			pane := r.Pane(120, 40, "sh", "-c", "cd / && exec handoff open --model plain --backend "+backend+" "+first.SessionID)
			pane.Await("And the walrus?")
			pane.Enter("One more thing", func() bool {
				return slices.ContainsFunc(r.Model.Requests(), func(q model.Request) bool {
					return strings.Contains(q.Text, "One more thing") && strings.Contains(q.Text, "Why is CI red?")
				})
			})
		})
	}
}

// A real agent does what the skill says. When handoff dispatched it, it finds only its own project.
func TestAgentSearches(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(model.On("Why is CI red?", model.Reply{Say: "The walrus test is flaky."}))).WithAgents()
	elsewhere := t.TempDir()
	r.Run("handoff", "run", "--backend", "opus", "--cwd", elsewhere, "--text", "Why is CI red? This is the blog.")
	r.Run("handoff", "run", "--backend", "opus", "--text", "Why is CI red? This is the shop.")
	earlier := r.Show()
	lookUp := fmt.Sprintf("%[1]s/handoff search walrus && %[1]s/handoff brief %[2]s", r.Bin, earlier.SessionID)
	r.Model.SetScript(model.Rules(model.On("last week", model.Reply{Shell: lookUp})))

	for name, command := range map[string][]string{
		"dispatched Claude Code": {"handoff", "run", "--backend", "opus", "--text"},
		"dispatched Codex":       {"handoff", "run", "--backend", "codex", "--text"},
		"Codex in its sandbox":   {"codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"},
	} {
		r.Run(command[0], append(command[1:], "How did we fix it last week?")...)
		output := strings.Join(r.Model.Last().Results, "\n")
		expectContains(t, name, output, "Fenced text is history", "handoff open "+earlier.SessionID, "Where the work stands")
		if seesAll := command[0] != "handoff"; strings.Contains(output, "This is the blog") != seesAll {
			t.Errorf("%s read:\n%s", name, output)
		}
	}
}

func decodeOutput(t *testing.T, r *rig.Rig, to any, args ...string) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Run("handoff", append(args, "--json")...)), to); err != nil {
		t.Fatal(err)
	}
}
