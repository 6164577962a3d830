package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/harness/codex"
)

func TestCodexOpensItsInterface(t *testing.T) {
	r := rig.New(t, model.Rules(model.On("--again", model.Reply{Shell: "touch touched"}, model.Reply{Say: "Tried."}))).Codex()
	r.Write(codexConfig(r), "sandbox_mode = \"danger-full-access\"\n"+r.Read(codexConfig(r)))
	r.TrustFolder()
	r.Write(filepath.Join(r.Home, ".codex", "rules", "my.rules"), `prefix_rule(pattern=["touch"], decision="allow")`)
	first, w := r.Turn("codex", "the word is plum"), new(rig.Watcher)
	first.Model = codexCodeMode
	finishCodex(t, r, first, w)

	turn := r.Turn("codex", "--again")
	turn.Session, turn.Model, turn.Access = w.Record().Session, codexCodeMode, access.ReadOnly
	turn.MCP = []harness.MCPServer{{Name: "notes", Command: "/bin/sh", Args: []string{"-c", codexMCPServer}, Trusted: true}}
	cmd, err := codex.Harness().Opener.Open(turn)
	if err != nil {
		t.Fatal(err)
	}
	r.Pane(80, 24, cmd.Path, cmd.Args[1:]...).Await("Tried.")
	informed := func(asked model.Request) bool {
		return strings.Contains(asked.Text, "the word is plum") && strings.Contains(string(asked.Body), "Reads the plum note.")
	}
	if _, err := os.Stat(r.Path("touched")); err == nil || !slices.ContainsFunc(r.Model.Requests(), informed) {
		t.Error("the interface could write, or lacked the session or the server")
	}
}
