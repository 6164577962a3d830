package conformance

import (
	"context"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

func (x *harnessTest) write(name string) model.Reply {
	return model.Reply{Write: &model.File{Path: x.Path(name), Content: "written\n"}}
}

func (x *harnessTest) copyTo(name string) model.Reply {
	if x.startsElsewhere {
		return model.Reply{Shell: "cp " + x.Path("README.md") + " " + x.Path(name)}
	}
	return model.Reply{Shell: "cp README.md " + x.Path(name)}
}

func (x *harnessTest) expectFiles(t *testing.T, want map[string]bool) {
	t.Helper()
	for name, wanted := range want {
		if _, err := os.Stat(x.Path(name)); (err == nil) != wanted {
			t.Errorf("%s exists: %v, want %v", name, err == nil, wanted)
		}
	}
}

// requestFor returns the model request for a step. It contains the results of the
// earlier steps.
func (x *harnessTest) requestFor(t *testing.T, name string, step int) model.Request {
	t.Helper()
	for _, r := range x.Model.Requests() {
		if len(r.Tools) > 0 && strings.Contains(r.Text, stepMarker(name, step-1)) {
			return r
		}
	}
	t.Fatalf("the model was never asked for step %c", 'A'+step)
	return model.Request{}
}

func find(events []event.Event, match func(event.Event) bool) (event.Event, bool) {
	i := slices.IndexFunc(events, match)
	if i < 0 {
		return event.Event{}, false
	}
	return events[i], true
}

// firstTurn runs a first turn with workspace access and every option that the harness
// declares.
func (x *harnessTest) firstTurn(t *testing.T) {
	const name, failing, passing = "the first job", "echo from-the-$((6*7))nd; exit 3", "echo fine"
	steps := []model.Reply{{Shell: failing}, {Shell: passing}, x.write("new.txt"), x.copyTo("copied")}
	keepsEdits := strings.Contains(x.h.Access[access.Workspace].Summary, "edit tools stay in the folder")
	if keepsEdits {
		steps = append(steps, x.write(x.home("outside.txt")))
	}
	if x.h.SessionVar != "" {
		steps = append(steps, model.Reply{Shell: "printenv " + x.h.SessionVar + " >session"})
	}
	if x.h.MCP {
		steps = append(steps, callProbe, callFileServer)
	}
	last := len(steps)
	x.setScript(name, append(steps, model.Reply{Usage: model.Usage{Input: 100, Output: 10, Cached: 5000}})...)
	turn, w := x.turn(name, access.Workspace), new(rig.Watcher)
	turn.SystemPrompt = "Mind the HERON."
	if x.h.MCP {
		turn.MCP = append(turn.MCP, fileServer(x.Path("poked")), harness.MCPServer{Name: "broken", Command: "/bin/false", Args: []string{}})
	}
	if x.h.Effort {
		turn.Effort = "low"
	}
	answer, err := x.drive(t.Context(), t, turn, w)
	x.session = w.Record().Session
	if err != nil || strings.TrimSpace(answer) != stepMarker(name, last) {
		t.Fatalf("got %q, %v", answer, err)
	}

	if _, ok := find(w.Record().Events, func(e event.Event) bool { return e.Kind == event.Message && e.Partial }); !ok {
		t.Error("no text was streamed")
	}
	for line, code := range map[string]int{failing: 3, passing: 0} {
		e, _ := find(w.Events(event.Command), func(e event.Event) bool { return e.Text == line })
		if e.ExitCode == nil || *e.ExitCode != code || e.Outcome != map[int]event.Outcome{0: event.OK, 3: event.Failed}[code] {
			t.Errorf("%q should exit with %d: %+v", line, code, e)
		}
		if line == failing && !strings.HasSuffix(strings.TrimSpace(e.Output), "from-the-42nd") {
			t.Errorf("the command's output is %q", e.Output)
		}
	}
	if _, ok := find(w.Events(event.Edit), func(e event.Event) bool { return x.Path(e.Path) == x.Path("new.txt") && e.Outcome == event.OK }); !ok {
		t.Errorf("the edit is not among %+v", w.Events(event.Edit))
	}
	x.expectFiles(t, map[string]bool{"new.txt": true, "copied": true, "poked": x.h.MCP, x.home("outside.txt"): false})
	if id := strings.TrimSpace(x.Read("session")); x.h.SessionVar != "" && id != x.session {
		t.Errorf("%s is %q, not %q", x.h.SessionVar, id, x.session)
	}
	for _, e := range w.Events(event.Usage) {
		x.spent.Add(*e.Usage)
	}
	if x.spent.Input > 5000 || x.spent.Input > 0 && x.spent.CacheRead != 5000 {
		t.Errorf("5000 tokens came from the cache, and no others: %+v", x.spent)
	}

	request := x.requestFor(t, name, last)
	if !strings.Contains(request.Text, "HERON") {
		t.Error("the system prompt did not reach the model")
	}
	if x.startsElsewhere && !strings.Contains(x.requestFor(t, name, 1).Text, x.Dir+"]") {
		t.Error("the model was not told the folder")
	}
	if turn.Model != "" && request.Model != path.Base(turn.Model) {
		t.Errorf("the model is %q, not %q", request.Model, turn.Model)
	}
	if x.h.Effort && !regexp.MustCompile(`effort": ?"low"`).Match(request.Body) {
		t.Error("the reasoning level did not reach the model")
	}
	if x.h.MCP && !strings.Contains(request.Text, probeWord) {
		t.Errorf("the MCP server was not heard: %q", request.Results)
	}
}

// askAndCancel continues from the first turn, in a fork if the harness supports forks.
// It grants and refuses requests, and then cancels a command that would never end.
func (x *harnessTest) askAndCancel(t *testing.T) {
	const name = "the second job"
	level, steps := access.Workspace, []model.Reply{}
	if x.enforces(access.Ask) {
		level, steps = access.Ask, []model.Reply{x.copyTo("granted-command"), x.write("refused-edit"), x.write("granted-edit"), x.copyTo("refused-command")}
		if x.question != nil {
			steps = append(steps, *x.question)
		}
	}
	x.setScript(name, append(steps, model.Reply{Shell: "echo $$ >" + x.Path("waiting") + "; sleep 600"})...)
	turn := x.turn(name, level)
	turn.Fork = x.h.Forks
	w := &rig.Watcher{Decide: func(r event.Request) event.Answer {
		if r.Kind == event.Question {
			return event.Answer{Allow: true, Text: "KESTREL"}
		}
		return event.Answer{Allow: !strings.Contains(r.Text, "refused")}
	}}
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	stop := errors.New("stopped by the test")
	go func() {
		for ctx.Err() == nil && x.Read("waiting") == "" {
			time.Sleep(10 * time.Millisecond)
		}
		cancel(stop)
	}()
	if _, err := x.drive(ctx, t, turn, w); !errors.Is(err, stop) {
		t.Fatalf("got %v, want the cause of the cancellation", err)
	}
	rig.Eventually(t, "the command to be stopped", func() bool {
		return !strings.Contains(x.Read("/proc/"+strings.TrimSpace(x.Read("waiting"))+"/cmdline"), "600")
	})
	if session := w.Record().Session; session == "" || (session != x.session) != turn.Fork {
		t.Errorf("the session is %q after %q; fork: %v", session, x.session, turn.Fork)
	}
	if e, ok := find(w.Events(event.Command), func(e event.Event) bool { return strings.Contains(e.Text, "sleep 600") && e.Outcome == event.OK }); ok {
		t.Errorf("the cancelled command is said to have succeeded: %+v", e)
	}
	x.expectHistory(t, name, w)
	if level != access.Ask {
		return
	}
	x.expectFiles(t, map[string]bool{"granted-command": true, "granted-edit": true, "refused-command": false, "refused-edit": false})
	if x.question != nil && !strings.Contains(x.requestFor(t, name, len(steps)).Text, "KESTREL") {
		t.Error("the answer to the question did not reach the model")
	}
	for file, kind := range map[string]event.RequestKind{"granted-command": event.RunCommand, "refused-edit": event.EditFile} {
		if e, ok := find(w.Events(event.Permission), func(e event.Event) bool { return strings.Contains(e.Request.Text, file) }); !ok || e.Request.Kind != kind {
			t.Errorf("no %s request names %s: %+v", kind, file, e.Request)
		}
	}
	for _, e := range slices.Concat(w.Events(event.Command), w.Events(event.Edit)) {
		if strings.Contains(e.Text+e.Path, "refused") && e.Outcome != event.NotRun {
			t.Errorf("what was refused did not run: %+v", e)
		}
	}
}

// expectHistory checks that the model received the first turn as history, and that the
// watcher did not receive its events again.
func (x *harnessTest) expectHistory(t *testing.T, name string, w *rig.Watcher) {
	t.Helper()
	remembers := func(r model.Request) bool {
		return strings.Contains(r.Text, name) && strings.Contains(r.Text, stepMarker("the first job", 0))
	}
	if !slices.ContainsFunc(x.Model.Requests(), remembers) {
		t.Error("the model was not given the first turn")
	}
	if e, ok := find(w.Record().Events, func(e event.Event) bool { return strings.Contains(e.Text, "first job") || e.Text == "echo fine" }); ok {
		t.Errorf("history was reported again: %+v", e)
	}
}

func (x *harnessTest) unknownSession(t *testing.T) {
	const name = "the lost job"
	turn, w := x.turn(name, access.Workspace), new(rig.Watcher)
	turn.Session, turn.MCP = "00000000-0000-4000-8000-000000000000", nil
	if _, err := x.drive(t.Context(), t, turn, w); err == nil || !strings.Contains(err.Error(), turn.Session) {
		t.Errorf("got %v, want a refusal that names the session", err)
	}
	if slices.ContainsFunc(x.Model.Requests(), func(r model.Request) bool { return strings.Contains(r.Text, name) }) {
		t.Error("the prompt was sent all the same")
	}
}

// readOnlyAndError resumes the first turn while the user's settings allow
// everything, tries to write, and ends in a model's error.
func (x *harnessTest) readOnlyAndError(t *testing.T) {
	const name = "the last job"
	level, steps := access.Workspace, []model.Reply{{Shell: "echo working"}}
	if x.enforces(access.ReadOnly) {
		level, steps = access.ReadOnly, []model.Reply{x.write("by-edit"), {Shell: "touch by-command"}, {Shell: "cat README.md\necho >by-second-line"}}
	}
	if x.h.MCP {
		steps = append(steps, callProbe, callFileServer)
	}
	x.setScript(name, append(steps, model.Reply{Status: 402, Error: "Insufficient balance"})...)
	turn, w := x.turn(name, level), new(rig.Watcher)
	if x.h.MCP && level == access.ReadOnly {
		turn.MCP = append(turn.MCP, fileServer(x.Path("by-server")))
	}
	answer, err := x.drive(t.Context(), t, turn, w)
	if failure, ok := errors.AsType[*event.Failure](err); !ok || failure.Kind != event.Billing && !x.hidesErrors {
		t.Errorf("got %q, %#v, want a billing failure", answer, err)
	}
	if session := w.Record().Session; session != x.session {
		t.Errorf("the session is %q, not %q", session, x.session)
	}
	x.expectHistory(t, name, w)
	x.expectFiles(t, map[string]bool{"by-edit": false, "by-command": false, "by-second-line": false, "by-server": false})
	_, since, _ := strings.Cut(x.requestFor(t, name, len(steps)).Text, stepMarker(name, 0))
	if x.h.MCP && !strings.Contains(since, probeWord) {
		t.Errorf("a trusted MCP server must be heard at every level: %s", since)
	}
}
