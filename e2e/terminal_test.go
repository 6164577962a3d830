package e2e

import (
	"fmt"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

func TestSteerFromTheTerminalInterface(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(
		model.On("# Handoff", model.Reply{Say: "Taken **over**."}),
		model.On("a note", model.Reply{Shell: "python3 -c 1; echo hello > note.txt"}, model.Reply{Say: "Noted 好 \x1b[2J."}),
		model.On("forever", model.Reply{Hang: true}),
	)).WithAgents()
	r.TrustFolder()
	ui := r.Pane(80, 24, "handoff", "list")
	ui.Await("No runs yet")

	r.Run("handoff", "run", "--detach", "--access", "ask", "--worktree", "--text", "Write a note")
	ui.Await("y approve")
	ui.Press("Enter")
	ui.Await("asks for command")
	ui.Press("y")
	ui.Await("Approve this request?")
	ui.Press("Enter")
	ui.Await("Observed by handoff")
	expectContains(t, "the result", ui.Screen(), `Noted 好 \x1b[2J.`)
	ui.Press("5")
	ui.Await("+hello")
	ui.Press("c")
	ui.Await("Copied")
	rig.Eventually(t, "the clipboard", func() bool { return strings.Contains(ui.Tmux("list-buffers"), r.Show().SessionID) })
	ui.Press("a", "Enter")
	ui.Await("Applied 1 file")
	expectContains(t, "the applied file", r.Read("note.txt"), "hello")

	ui.Press("s")
	ui.Await("the current request] Write a note")
	ui.Press("Enter")
	ui.Await("Taken over.")
	ui.Press("6")
	ui.Await("takeover active")

	ui.Press("f")
	ui.Type("forever")
	ui.Press("Enter")
	rig.Eventually(t, "the follow-up to reach the model", func() bool { return strings.Contains(r.Model.Last().Text, "forever") })
	ui.Await(r.Show().ID)
	ui.Await("x cancel")
	ui.Tmux("resize-window", "-x", "120", "-y", "30")
	ui.Press("x", "Enter")
	ui.Await("INTERRUPTED")
	ui.Press("Escape")
	ui.Await("FOLDER")
	ui.Press("q")
	rig.Eventually(t, "the interface to end", ui.Ended)
	if run := r.Show(); run.Status != store.Interrupted || run.Backend != "codex" {
		t.Errorf("the last run is %+v", run)
	}
}

func TestRetryAndLandFromTheStatusView(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	r.Config("backends:\n  agent: {type: scripted, env: {SCRIPT: \"write note.txt agent\\nfail other It broke\\n---\\nsay Finished\\n---\\nwrite note.txt both\"}}\n")
	ui := r.Pane(80, 24, "handoff", "list")
	ui.Await("No runs yet")
	ui.Press("Tab")
	ui.Await("No open tasks here")

	r.Run("handoff", "run", "--detach", "--worktree", "--text", "Write a note")
	ui.Await("It broke")
	rig.Eventually(t, "the bell", func() bool { return strings.TrimSpace(ui.Tmux("display", "-p", "#{window_bell_flag}")) == "1" })
	ui.Press("r", "Enter")
	ui.Await("Next: handoff land")

	r.Write("note.txt", "person\n")
	r.Run("git", "add", "note.txt")
	r.Run("git", "commit", "-m", "Write a note by hand")
	ui.Await("L resolve")
	ui.Press("l", "Enter")
	ui.Await("Press L")
	ui.Press("L", "Enter")
	ui.Await("landed on")
	ui.Await("No open tasks here")
	expectContains(t, "the landed file", r.Run("git", "show", "HEAD:note.txt"), "both")
}

func TestApproveOnTheTerminal(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig.Rig, backend string) {
		r.Model.SetScript(model.Rules(model.On("files", model.Reply{Shell: "echo 1 > yes.txt"}, model.Reply{Shell: "echo 2 > no.txt"}, model.Reply{Say: "Did what I could."})))
		pane := r.Pane(120, 40, "handoff", "run", "--backend", backend, "--access", "ask", "--text", "two files")
		pane.Await("Allow?")
		pane.Press("y", "Enter")
		rig.Eventually(t, "the second request", func() bool { return strings.Count(pane.Screen(), "Allow?") == 2 })
		pane.Press("Enter")
		rig.Eventually(t, "the run to end", pane.Ended)
		if run := r.Show(); r.Read("yes.txt") == "" || r.Read("no.txt") != "" || len(run.Denied) != 1 || run.Status != store.Success {
			t.Errorf("the run is %+v", run)
		}
	})
}

// Messages that the user sends in a harness's own interface are also part of the task.
func TestWorkInAnOpenedInterfaceIsCarriedOn(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(model.On("# Handoff", model.Reply{Say: "Briefed."}), model.On("use tabs", model.Reply{Say: "Tabs it is."}))).WithAgents()
	r.TrustFolder()
	r.Run("handoff", "run", "--backend", "codex", "--text", "Keep the old name")

	pane := r.Pane(120, 40, "handoff", "switch", "opus", "--open")
	pane.Await("Briefed.")
	pane.Enter("use tabs", func() bool { return strings.Contains(pane.Screen(), "Tabs it is.") })
	rig.Eventually(t, "the session to join its task", func() bool { return r.Show().SessionID != "" })
	if opened := r.Show(); opened.Backend != "opus" || opened.Task != r.Show("1").ID || opened.Title != "Keep the old name" {
		t.Errorf("the opened session's run is %+v", opened)
	}
	if sessions := r.Run("handoff", "sessions"); strings.Count(sessions, "Keep the old name") != 2 {
		t.Errorf("both sessions should have the task's title:\n%s", sessions)
	}
	rig.Eventually(t, "the interface to end", func() bool { pane.Press("C-c"); return pane.Ended() })

	for _, source := range []string{".", "1"} {
		expectContains(t, "the brief from "+source, r.Run("handoff", "switch", "codex", "--from", source, "--dry-run"), "use tabs")
	}
	r.Run("handoff", "switch", "codex")
	expectContains(t, "the next brief", r.Model.Last().Text, "Keep the old name", "use tabs")
	if back := r.Show(); back.Task != r.Show("1").ID || back.SessionID != r.Show("1").SessionID {
		t.Errorf("the task came back as %+v", back)
	}
	report := r.Run("handoff", "brief", "1", "--json")
	if strings.Count(report, "Keep the old name") != 1 || strings.Count(report, "use tabs") != 1 {
		t.Errorf("each instruction should be read once:\n%s", report)
	}
	reopened := r.Pane(120, 40, "handoff", "open", "--backend", "opus")
	reopened.Await("Tabs it is.")
}

// A long brief reaches Codex's interface in a file.
func TestAnOpenedSessionIsFollowedUp(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Always(model.Reply{Say: "Briefed."})).WithAgents().WithScriptedBackends()
	r.TrustFolder()
	var request strings.Builder
	for i := range 10_000 { // more than one argument can hold
		fmt.Fprintf(&request, "Keep name%d. ", i)
	}
	r.Write("../request.md", request.String())
	r.Run("handoff", "run", "--backend", "agent", "../request.md")
	pane := r.Pane(120, 40, "handoff", "switch", "codex", "--model", "plain", "--from", "1", "--open", "--budget", "200KB", "--note", "Mind the cents", "Add a test")
	pane.Await("My request is in")
	pane.Await("Briefed.")
	rig.Eventually(t, "the interface to end", func() bool { pane.Press("C-c"); return pane.Ended() })

	r.Run("handoff", "resume", "1", "--text", "Now the docs")
	if runs := r.Runs(); runs[1].Status != store.Success || runs[2].Backend != "codex" || runs[2].SessionID != runs[1].SessionID {
		t.Errorf("the follow-up did not go to the opened session: %+v", runs[1:])
	}
	report := r.Run("handoff", "brief", "1", "--json")
	for words, want := range map[string]int{"Mind the cents": 1, "Add a test": 1, "My request is in": 0} {
		if got := strings.Count(report, words); got != want {
			t.Errorf("%q is read %d times, want %d", words, got, want)
		}
	}
}

func TestAnInterfaceThatEndsWithoutASessionIsAFailure(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	r.Config("backends:\n  first: {type: scripted}\n  broken: {type: claude, command: 'false'}\n")
	r.Run("handoff", "run", "--text", "Keep the old name")
	rig.Eventually(t, "the interface to end", r.Pane(120, 40, "handoff", "switch", "broken", "--from", "1", "--open").Ended)
	if opened := r.Show(); opened.Status != store.Error || opened.Takeover != store.Failed {
		t.Errorf("the run is %+v", opened)
	}
	r.Run("handoff", "switch", "first", "--from", "1")
}
