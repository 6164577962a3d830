package rig_test

import (
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

func TestRealAgentsFollowAScript(t *testing.T) {
	for key, command := range map[string][]string{
		rig.ClaudeKey: {"claude", "--permission-mode", "acceptEdits", "-p", "make a note"},
		rig.CodexKey:  {"codex", "exec", "-s", "danger-full-access", "make a note"},
	} {
		t.Run(command[0], func(t *testing.T) {
			r := rig.New(t, nil).Claude().Codex()
			r.Model.SetScript(model.Rules(model.On("a note",
				model.Reply{Think: "Hm.", Write: &model.File{Path: r.Path("note.txt"), Content: "one\ntwo\n"}},
				model.Reply{Shell: "cat note.txt"},
				model.Reply{Say: "Noted."},
			)))
			if out := r.Run(command[0], command[1:]...); out != "Noted.\n" {
				t.Errorf("answer = %q", out)
			}
			last := r.Model.Last()
			if last.Prompt != "make a note" || last.Credential != key || len(last.Results) != 2 || !strings.Contains(last.Results[1], "one\ntwo") {
				t.Errorf("prompt %q, credential %q, results %q", last.Prompt, last.Credential, last.Results)
			}
		})
	}
}
