package codexui

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

func TestClaudeCodeToCodexAndBackInCodexsInterface(t *testing.T) {
	r := newRig(t)
	r.Model.SetScript(func(q model.Request) model.Reply {
		switch claude := q.Credential == rig.ClaudeKey; {
		case len(q.Tools) == 0:
			return model.Reply{}
		case !claude:
			return model.Reply{Say: "Codex has looked."}
		case strings.Contains(q.Prompt, "# Handoff"):
			return model.Reply{Say: "Claude has finished."}
		case len(q.Results) == 0:
			return model.Reply{Shell: "python3 -c 1; echo hello > note.txt"}
		}
		return model.Reply{Say: "Claude has written it."}
	})
	r.TrustFolder()
	configFile := filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(configFile, strings.Replace(r.Read(configFile), "model = ", "# so that no newer one is advertised: ", 1))
	ui := r.Pane(120, 50, "handoff", "codex", "--backend", "opus")
	send := func(text string) {
		turns := len(r.Runs())
		rig.Eventually(t, "the turn to end", func() bool { return strings.Count(ui.Screen(), "Worked for") == turns })
		ui.Type(text)
		ui.Await("› " + text)
		// Codex treats keys that arrive in quick succession as a paste, in which Enter inserts
		// a new line.
		ui.Press("End", "Enter")
	}
	ui.Await("handoff/opus default ·")
	send("Write a note")
	ui.Await("Would you like to run the following command?")
	ui.Await("echo hello > note.txt")
	rig.Eventually(t, "the approval", func() bool {
		if strings.Contains(ui.Screen(), "Would you like") {
			ui.Press("Enter") // a dialog ignores keys at first
		}
		return r.Read("note.txt") == "hello\n"
	})
	ui.Await("Claude has written it.")

	send("@switch codex review Is it right?")
	ui.Await("Codex has looked.")
	ui.Await("Switched to codex to review.")
	ui.Await("handoff/codex default ·")
	containsInOrder(t, r.Model.Last().Prompt, "Write a note")

	send("/model")
	ui.Await("Select Model")
	ui.Press("Up")
	rig.Eventually(t, "the picker", func() bool {
		for line := range strings.Lines(ui.Screen()) {
			if strings.HasPrefix(line, "›") && strings.Contains(line, "handoff/opus") {
				return true
			}
		}
		return false
	})
	ui.Press("Enter")
	ui.Await("handoff/opus default ·")
	send("Now finish")
	ui.Await("Claude has finished.")
	containsInOrder(t, r.Model.Last().Text, "Claude has written it.", "Codex has looked.")
	send("/quit")
	rig.Eventually(t, "the interface to end", ui.Ended)

	all := r.Runs()
	var story []any
	for _, run := range all {
		story = append(story, run.Backend, run.Status, run.Task == all[0].ID)
	}
	equal(t, "the runs", story, "[opus success true codex success true opus success true]")
	equal(t, "Claude Code's session", r.Show().SessionID, all[0].SessionID)
	if config := r.Read(configFile); strings.Contains(config, "handoff/") {
		t.Errorf("a backend is in Codex's config:\n%s", config)
	}

	ui = r.Pane(120, 50, "handoff", "codex", "--", "resume", "--last")
	ui.Await("handoff/opus default ·")
	ui.Await("Claude has finished.")
	containsInOrder(t, ui.Screen(), "Write a note", "Claude has written it.", "Is it right?", "Codex has looked.", "Now finish", "Claude has finished.", "· Write a note")

	// Codex's terminal UI would quit if this request returned an error.
	ui.Type("!true")
	ui.Await("true")
	ui.Press("End", "Enter")
	ui.Await("has no thread/shellCommand")
}
