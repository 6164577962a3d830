package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

// TestTwoTasksAndAThirdAfterThem runs a day's work on the real agents. One backend hits its
// limit on the way, and the review first asks for changes.
func TestTwoTasksAndAThirdAfterThem(t *testing.T) {
	r := rig.New(t, nil).WithAgents()
	excludeTempFromSandbox(r)
	notices := filepath.Join(r.Home, "notices")
	r.Config(r.Read(filepath.Join(r.Home, ".handoff", "config.yaml")) + fmt.Sprintf(`  deepseek:
    type: claude
    model: deepseek-test
    fallback: [codex]
    env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_AUTH_TOKEN: dummy-deepseek-token}
notify: cat >> %s
`, r.Model.URL, notices))
	r.Write("test.sh", "grep -q routes api.txt && grep -q page ui.txt && test -s wire.txt\n")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-q", "-m", "Add a test")

	var mu sync.Mutex
	var reviews, authors []model.Request
	rules := model.Rules(
		model.On("asks for changes", model.Reply{Shell: "echo timeout >> wire.txt"}, model.Reply{Say: "Added a timeout to the wiring."}),
		model.On("Wire them", model.Reply{Shell: "cat api.txt ui.txt > wire.txt"}, model.Reply{Say: "Wired the page to the routes."}),
		model.On("cut short", model.Reply{Shell: "echo routes >> api.txt"}, model.Reply{Say: "Finished the routes of the API."}),
		model.On("Build the API", model.Reply{Shell: "echo schema > api.txt"}, model.Reply{Status: 402, Error: "Insufficient Balance"}),
		model.On("Build the page", writeFile("ui.txt", "page\n"), model.Reply{Say: "Built the page for the shop."}),
	)
	review := func(verdict string) model.Script {
		return model.Rules(model.On("", model.Reply{Shell: "cat wire.txt"}, model.Reply{Shell: "echo reviewer >> wire.txt"}, model.Reply{Say: verdict}))
	}
	r.Model.SetScript(func(request model.Request) model.Reply {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case !strings.Contains(request.Prompt, "Review the work"):
			authors = append(authors, request)
			return rules(request)
		case strings.Contains(request.Prompt, "+timeout"):
			return review("All is well.\n\nVERDICT: approve")(request)
		}
		reviews = append(reviews, request)
		return review("wire.txt lacks a timeout.\n\nVERDICT: changes")(request)
	})

	r.Run("handoff", "run", "--worktree", "--detach", "--backend", "deepseek", "--text", "Build the API")
	r.Run("handoff", "run", "--worktree", "--detach", "--backend", "codex", "--text", "Build the page")
	page := r.Runs()[slices.IndexFunc(r.Runs(), func(run store.Run) bool { return run.Title == "Build the page" })]
	out := r.Run("handoff", "run", "--after", "1,"+page.ID, "--backend", "codex", "--check", "sh test.sh", "--review", "opus", "--attempts", "3", "--land", "--detach", "--text", "Wire them together")
	_, id, _ := strings.Cut(strings.TrimSpace(out), "RUN_ID=")
	r.Run("handoff", "wait", id)

	expectFiles(t, r, r.Dir, map[string]string{"api.txt": "schema\nroutes\n", "ui.txt": "page\n", "wire.txt": "schema\nroutes\npage\ntimeout\n"})
	expectGit(t, r, "Build the API\nFinished the routes of the API\nBuilt the page for the shop\nWired the page to the routes\nAdded a timeout to the wiring\n",
		"log", "--reverse", "--format=%s", "main~5..main")
	expectNoWorktrees(t, r, r.Show("1"), page, r.Show(id))
	if status := r.Run("handoff", "status", "--json"); status != "[]\n" {
		t.Errorf("the status is %s", status)
	}
	if first := r.Show(id); first.Review != store.Changes || r.Show(first.ContinuedBy).SessionID != first.SessionID {
		t.Errorf("the changes did not go back to the session of %+v", first)
	}
	mu.Lock()
	defer mu.Unlock()
	expectContains(t, "the author's conversation", authors[len(authors)-1].Text, "Finished the routes of the API.", "Built the page for the shop.", "wire.txt lacks a timeout.")
	seen := reviews[len(reviews)-1]
	expectContains(t, "the review", seen.Prompt+seen.Results[0], "Wire them together", "b/wire.txt", "schema\nroutes\npage")
	if strings.Contains(seen.Prompt, "b/api.txt") {
		t.Errorf("the reviewer was given a dependency's diff:\n%s", seen.Prompt)
	}
	rig.Eventually(t, "the notices", func() bool {
		count := func(event string) int { return strings.Count(r.Read(notices), `"event":"`+event) }
		return count("failover") == 1 && count("ended") == 3 && count("landed") == 3
	})
}
