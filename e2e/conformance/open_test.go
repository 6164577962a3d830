package conformance

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/plumbing/proc"
)

// open starts the harness's own interface in a terminal, on the first turn's
// session and with a prompt that looks like an option.
func (x *harnessTest) open(t *testing.T) {
	const name = "the opened job"
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		t.Skip("tmux is not installed")
	}
	x.onboard()
	x.setScript(name, model.Reply{})
	level := access.Workspace
	if x.enforces(access.ReadOnly) {
		level = access.ReadOnly
	}
	turn := x.turn(name, level)
	turn.Prompt = "--" + turn.Prompt
	cmd, err := x.h.Opener.Open(turn)
	if err != nil && strings.Contains(err.Error(), "drops a prompt when it resumes") {
		turn.Session = ""
		cmd, err = x.h.Opener.Open(turn)
	}
	if err != nil {
		t.Fatal(err)
	}
	socket := x.home("s")
	terminal := x.Command(tmux, append([]string{"-S", socket, "start", ";", "set", "-g", "remain-on-exit", ";", "new-session", "-d", "-x", "120", "-y", "40", "env"}, cmd.Args...)...)
	terminal.Env = cmd.Env
	defer proc.Stop(proc.ID{}, turn.EnvMarker, time.Second)
	if out, err := terminal.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	defer func() {
		if t.Failed() {
			screen, _ := x.Command(tmux, "-S", socket, "capture-pane", "-p").CombinedOutput()
			t.Logf("the screen:\n%s", screen)
		}
	}()
	rig.Eventually(t, "the prompt, after the session's history", func() bool {
		return slices.ContainsFunc(x.Model.Requests(), func(r model.Request) bool {
			return strings.Contains(r.Text, turn.Prompt) && strings.Contains(r.Text, "the first job") == (turn.Session != "")
		})
	})
}
