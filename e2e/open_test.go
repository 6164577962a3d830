package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/rig"
	"handoff/internal/task"
)

// The interface here is a script that edits a file, waits for a line, and never has a session.
func TestATaskThatIsOpenInAnInterface(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).Handoff()
	program, notices := filepath.Join(r.Home, "interface.sh"), filepath.Join(r.Home, "notices")
	r.Write(program, `case "$*" in --version) exit;; esac; echo ready; read _; echo new > edited.txt; echo edited; read _`)
	r.Config("notify: cat >> " + notices + "\nbackends:\n  worker: {type: scripted}\n  opus: {type: claude, command: [/bin/sh, " + program + "]}\n")
	r.Run("handoff", "run", "--worktree", "--text", "say Nothing to change.")
	id := r.Show().ID
	status := func() task.Status {
		var rows []task.Status
		if err := json.Unmarshal([]byte(r.Run("handoff", "status", "--json")), &rows); err != nil || len(rows) != 1 {
			t.Fatalf("the status is %+v, %v", rows, err)
		}
		return rows[0]
	}
	expectRefused := func(want string, args ...string) {
		if out, err := r.Command("handoff", args...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", args, err, out)
		}
	}

	p := r.Pane(200, 50, "handoff", "switch", "opus", "--open", "--from", id)
	p.Await("ready")
	if row := status(); row.State != task.Running || row.Added != 0 {
		t.Errorf("while it is open, the status is %+v", row)
	}
	p.Press("Enter")
	p.Await("edited")
	if row := status(); row.Added != 1 {
		t.Errorf("after an edit, the status is %+v", row)
	}
	for _, args := range [][]string{{"land", id}, {"discard", id}, {"run", "--after", id, "--text", "say Next."}} {
		expectRefused("still open in opus's own interface", args...)
	}
	r.Run("handoff", "wait", "--all")
	out, _ := r.Command("handoff", "wait").CombinedOutput()
	expectContains(t, "wait", string(out), "does not wait for the work")

	p.Press("Enter")
	rig.Eventually(t, "the interface to end", p.Ended)
	again := "handoff switch opus --open --from " + id
	if row := status(); row.State != task.Failed || row.Next != again {
		t.Errorf("after it ended without the brief, the status is %+v", row)
	}
	expectRefused(again, "retry", id)
	rig.Eventually(t, "both notices", func() bool {
		return strings.Contains(r.Read(notices), `"error"`) && strings.Contains(r.Read(notices), `"success"`)
	})
	if got := r.Read(notices); strings.Count(got, "\n") != 2 {
		t.Errorf("the opening was announced as an end:\n%s", got)
	}

	r.Pane(200, 50, "handoff", strings.Fields(again)[1:]...).Await("ready")
}
