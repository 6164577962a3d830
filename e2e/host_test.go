package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

func TestSwitchToAHostOverSSH(t *testing.T) {
	t.Parallel()
	laptop, server := rig.New(t, nil).WithAgents(), rig.New(t, nil).WithAgents()
	ssh := laptop.AddHost("dev", server)
	began, mayEnd := filepath.Join(server.Env["TMPDIR"], "began"), filepath.Join(server.Env["TMPDIR"], "may-end")
	laptop.Model.SetScript(model.Rules(
		model.On("# Handoff", model.Reply{Shell: "echo third >> total.txt"}, model.Reply{Say: "All three are there."}),
		model.On("Write the total", model.Reply{Tool: "Write", Input: map[string]any{"file_path": laptop.Path("total.txt"), "content": "first\n"}},
			model.Reply{Say: "I began " + laptop.Path("total.txt")}),
	))
	server.Model.SetScript(model.Rules(model.On("# Handoff",
		model.Reply{Shell: "cat draft.txt; echo second >> total.txt"},
		model.Reply{Say: "I added the second line."})))

	// Claude Code begins on the laptop, beside uncommitted work of the user's. The check holds
	// the run on the host until the connection has been cut.
	laptop.Write("draft.txt", "the user's draft\n")
	laptop.Run("claude", "--allowedTools", "Write", "-p", "Write the total. Never touch the schema.")
	check := "touch " + began + "; until test -e " + mayEnd + "; do sleep 0.05; done; grep second total.txt"
	laptop.Run("handoff", "switch", "codex", "--host", "dev", "--check", check, "--detach")
	id := laptop.Show().ID
	rig.Eventually(t, "the check on the host", func() bool { _, err := os.Stat(began); return err == nil })
	expectContains(t, "Codex's brief", server.Model.Last().Prompt, "Never touch the schema", filepath.Join(server.Show().Worktree, "total.txt"), "!"+laptop.Dir)
	expectContains(t, "what Codex read", server.Model.Last().Results[0], "the user's draft")

	restore := ssh.Disconnect()
	rig.Eventually(t, "the host to be away", func() bool { return strings.Contains(laptop.Run("handoff", "status"), "as of") })
	server.Write(mayEnd, "")
	server.Run("handoff", "wait")
	if r := laptop.Show(id); r.Ended() {
		t.Fatalf("the run ended here without its host: %+v", r)
	}
	restore()
	laptop.Run("handoff", "wait", id)
	there := laptop.Show(id)
	if there.Harness != "codex" || there.Host != "dev" || there.Check != store.CheckPassed || there.Usage != server.Show().Usage || there.Usage.Output == 0 {
		t.Errorf("the run on the host is shown as %+v", there)
	}
	if progress := laptop.Run("handoff", "tail", id); strings.Count(progress, "echo second") != 1 || strings.Count(progress, "check $") != 1 {
		t.Errorf("the progress has lost or doubled a line:\n%s", progress)
	}

	// It comes home to the session in which it began, and lands.
	laptop.Run("handoff", "switch", "opus", "--host", "local")
	expectContains(t, "Claude Code's brief", laptop.Model.Last().Prompt, "I added the second line", "!"+server.Home)
	laptop.Run("handoff", "land", id)
	if total, status := laptop.Run("git", "show", "main:total.txt"), laptop.Run("git", "status", "--porcelain"); total != "first\nsecond\nthird\n" || status != "?? draft.txt\n" {
		t.Errorf("landed %q, and left %q", total, status)
	}
}
