package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

func TestExportThereAndBack(t *testing.T) {
	t.Parallel()
	laptop, server := rig.New(t, nil).WithAgents(), rig.New(t, nil).WithAgents()
	server.Run("git", "remote", "add", "origin", laptop.Dir)
	server.Run("git", "fetch", "-q")
	server.Run("git", "reset", "-q", "--hard", "origin/main")
	laptop.Model.SetScript(model.Rules(
		model.On("# Handoff", model.Reply{Shell: "echo third >> total.txt"}, model.Reply{Say: "All three are there."}),
		model.On("Write the total", model.Reply{Tool: "Write", Input: map[string]any{"file_path": laptop.Path("total.txt"), "content": "first\n"}},
			model.Reply{Say: "I began " + laptop.Path("total.txt")}),
	))
	server.Model.SetScript(model.Rules(model.On("# Handoff", model.Reply{Shell: "cat draft.txt; echo second >> total.txt"}, model.Reply{Say: "I added the second line."})))

	// The session begins outside handoff, beside uncommitted work of the user's.
	laptop.Write("draft.txt", "the user's draft\n")
	laptop.Run("claude", "--allowedTools", "Write", "-p", "Write the total. Never touch the schema.")
	file := filepath.Join(t.TempDir(), "task.handoff")
	session := regexp.MustCompile(`exported (\S+)`).FindStringSubmatch(laptop.Run("handoff", "export", "-o", file))[1]

	server.Run("handoff", "import", file)
	server.Run("handoff", "switch", "codex")
	expectContains(t, "Codex's brief", server.Model.Last().Prompt, "Never touch the schema", filepath.Join(server.Show().Worktree, "total.txt"), "!"+laptop.Dir)
	expectContains(t, "what Codex read", server.Model.Last().Results[0], "the user's draft")
	expectContains(t, "the server's checkout", server.Run("git", "status", "--porcelain"), "!txt")
	server.Run("handoff", "export", "-o", file)

	// The person says more in the first session before the work comes back to it.
	laptop.Run("claude", "--resume", session, "-p", "Also keep the old name")
	laptop.Run("handoff", "import", file)
	laptop.Run("handoff", "switch", "opus")
	back := laptop.Show()
	if back.SessionID != session {
		t.Errorf("the task came back as %+v, want session %s", back, session)
	}
	expectContains(t, "Claude Code's brief", laptop.Model.Last().Prompt, "I added the second line", "Also keep the old name", "!"+server.Home)

	laptop.Run("handoff", "land", back.ID)
	if total, status := laptop.Run("git", "show", "main:total.txt"), laptop.Run("git", "status", "--porcelain"); total != "first\nsecond\nthird\n" || status != "?? draft.txt\n" {
		t.Errorf("landed %q, and left %q", total, status)
	}
}
