package editors

import (
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/plumbing/proc"
)

func TestAcpxDrivesATurnAndASwitch(t *testing.T) {
	r := newRig(t,
		model.On("Now finish", model.Reply{Say: "Claude has finished."}),
		model.On("# Handoff", model.Reply{Say: "Codex has looked."}),
		model.On("a note", model.Reply{Shell: "python3 -c 1; echo hello > note.txt"}, model.Reply{Say: "Claude has written it."}))
	// acpx keeps a process for the session, which outlives each command.
	r.Env["ACPX_TEST"] = r.Home
	t.Cleanup(func() { proc.Stop(proc.ID{}, "ACPX_TEST="+r.Home, rig.Timeout) })
	acpx := func(args ...string) string {
		t.Helper()
		return r.Run("acpx", append([]string{"--agent", "handoff serve acp", "--approve-all"}, args...)...)
	}
	acpx("sessions", "new")
	containsInOrder(t, acpx("prompt", "Write a note"), "echo hello > note.txt", "Claude has written it.", "end_turn")
	equal(t, "the note", r.Read("note.txt"), "hello\n")
	containsInOrder(t, r.Read(strings.TrimSuffix(r.Show().ResultPath, "result.md")+"out.txt"), "approved command")

	containsInOrder(t, acpx("prompt", "/switch codex review Is it right?"), "Switched to codex to review.", "Codex has looked.")
	containsInOrder(t, r.Model.Last().Prompt, "Write a note")

	acpx("set", "model", "opus")
	containsInOrder(t, acpx("prompt", "Now finish"), "Switched to opus.", "Claude has finished.")
	containsInOrder(t, acpx("sessions", "list"), "Write a note")
	all := r.Runs()
	var story []any
	for _, run := range all {
		story = append(story, run.Backend, run.Access, run.Task == all[0].ID)
	}
	equal(t, "the runs", story, "[opus ask true codex read-only true opus ask true]")
	equal(t, "Claude Code's session", r.Show().SessionID, all[0].SessionID)
}
