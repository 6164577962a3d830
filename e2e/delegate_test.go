package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

func eachBackend(t *testing.T, test func(t *testing.T, r *rig.Rig, backend string)) {
	for _, backend := range []string{"opus", "codex"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(t, rig.New(t, nil).WithAgents(), backend)
		})
	}
}

func expectContains(t *testing.T, what, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(s, absent) == negated {
			t.Errorf("%s fails %q:\n%.6000s", what, part, s)
		}
	}
}

func TestDelegateAndFollowUp(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		r.Model.SetScript(model.Rules(
			model.On("first file", model.Reply{Write: &model.File{Path: r.Path("one.txt"), Content: "1\n"}}, model.Reply{Shell: "exit 3"}, model.Reply{Say: "Wrote one."}),
			model.On("second file", model.Reply{Shell: "echo 2 > two.txt"}, model.Reply{Say: "Wrote two."}),
		))
		out := r.Run("handoff", "run", "--backend", backend, "--text", "Write the first file")
		first := r.Show()
		if want := fmt.Sprintf("RESULT=%s\nRUN_ID=%s\nWrote one.\n", first.ResultPath, first.ID); out != want {
			t.Errorf("printed %q, want %q", out, want)
		}
		expectContains(t, "the result", r.Read(first.ResultPath), "`one.txt`", "`exit 3` (exit 3)")

		r.Run("handoff", "resume", first.ID, "--text", "Write the second file")
		second := r.Show()
		expectContains(t, "the follow-up's request", r.Model.Last().Text, "Wrote one.", "working unattended")
		if second.SessionID != first.SessionID || !slices.Equal(second.ChangedFiles, []string{"two.txt"}) {
			t.Errorf("the follow-up is %+v", second)
		}
		// The model reports ten tokens for each reply.
		if first.Usage.Output != 30 || second.Usage.Output != 20 {
			t.Errorf("output tokens: %d and %d", first.Usage.Output, second.Usage.Output)
		}

		r.Run("handoff", "fork", first.ID, "--text", "Think of another way")
		expectContains(t, "the fork's request", r.Model.Last().Text, "Wrote two.")
		if fork := r.Show(); fork.SessionID == first.SessionID || fork.Task == first.Task || fork.Usage.Output != 10 {
			t.Errorf("the fork is %+v", fork)
		}
	})
}

func TestABadKeyIsReportedWithTheNextStep(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		r.Model.SetScript(model.Always(model.Reply{Status: 401, Error: "invalid key"}))
		out, _ := r.Command("handoff", "run", "--backend", backend, "--text", "x").CombinedOutput()
		run := r.Show()
		if run.ErrorKind != event.Auth || !strings.HasSuffix(string(out), "RESULT="+run.ResultPath+"\n") {
			t.Errorf("kind %q after:\n%s", run.ErrorKind, out)
		}
		expectContains(t, "the result", r.Read(run.ResultPath), "401", "Next: ")
	})
}

func TestCancelStopsTheAgentsCommands(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		r.Model.SetScript(model.Rules(model.On("wait", model.Reply{Shell: "echo $$ > pid; sleep 600"}, model.Reply{Hang: true}))) // Codex goes on after 10 seconds
		r.Run("handoff", "run", "--backend", backend, "--access", "full", "--detach", "--text", "wait")
		rig.Eventually(t, "the command", func() bool { return strings.HasSuffix(r.Read("pid"), "\n") })
		pid, _ := strconv.Atoi(strings.TrimSpace(r.Read("pid")))
		command := proc.Identify(pid)
		if !command.Alive() {
			t.Fatal("the command is not running")
		}
		r.Run("handoff", "cancel", "1")
		if status := r.Show().Status; command.Alive() || status != store.Interrupted {
			t.Errorf("the run is %s, and its command alive: %v", status, command.Alive())
		}
	})
}

func TestATokenStaysWithItsBackend(t *testing.T) {
	const token = "token-of-the-cheap-backend"
	r := rig.New(t, model.Rules(model.On("environment", model.Reply{Shell: "env | grep -i -e key -e token; echo printed"}))).WithAgents()
	r.Env["CHEAP_KEY"] = token
	r.Config(fmt.Sprintf("backends:\n  cheap: {model: small, env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_AUTH_TOKEN: '${CHEAP_KEY}'}}\n", r.Model.URL))
	r.Write(filepath.Join(r.Home, ".claude", "settings.json"), `{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "ANTHROPIC_MODEL": "other"}}`)

	r.Run("handoff", "run", "--verbose", "--text", "print the environment")
	if last := r.Model.Last(); last.Credential != token || last.Model != "small" || !strings.Contains(last.Text, token) {
		t.Errorf("the model %q got the credential %q", last.Model, last.Credential)
	}
	r.Run("handoff", "run", "--backend", "codex", "--text", "print the environment")
	expectContains(t, "Codex's environment", strings.Join(r.Model.Last().Results, ""), "printed", "!"+token)

	_ = filepath.WalkDir(filepath.Join(r.Home, ".handoff"), func(path string, _ fs.DirEntry, _ error) error {
		expectContains(t, path, r.Read(path), "!"+token)
		return nil
	})
}
