package conformance

import (
	"encoding/json"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/internal/event"
)

// switchInAndOut uses the handoff command to move a task from a fake agent to the
// harness, and then to another fake agent. The harness has full access.
func (x *harnessTest) switchInAndOut(t *testing.T) {
	const name = "the moved job"
	type object = map[string]any
	config, _ := json.Marshal(object{"backends": object{
		"before":  object{"type": "scripted", "env": object{"SCRIPT": "say I got as far as the LEDGER."}},
		"subject": object{"type": x.h.Type, "env": x.ownEnv(), "access": "full"},
		"after":   object{"type": "scripted", "env": object{"SCRIPT": "echo"}},
	}})
	x.Config(string(config))
	steps := []model.Reply{x.copyTo(x.home("anywhere")), {Shell: "echo broken-$((6*7)); exit 7"}, x.write("moved.txt")}
	if x.h.MCP {
		steps = append(steps, model.Reply{Tool: "mcp__handoff__list_conversation"})
	}
	x.setScript(name, append(steps, model.Reply{})...)
	handoff := func(args ...string) string {
		t.Helper()
		out, err := x.Command("handoff", args...).CombinedOutput()
		if err != nil {
			t.Fatalf("handoff %q: %v\n%s", args, err, out)
		}
		return string(out)
	}

	handoff("run", "--backend", "before", "--text", "Carry out "+name+". Spare the OSPREY.")
	out := handoff("switch", "subject", "--access", "full")
	request := x.requestFor(t, name, len(steps))
	told, since, _ := strings.Cut(request.Text, stepMarker(name, 0))
	if !strings.Contains(told, "OSPREY") || !strings.Contains(told, "LEDGER") {
		t.Errorf("the brief did not reach the model: %s", request.Prompt)
	}
	if x.h.MCP && !strings.Contains(since, "LEDGER") {
		t.Errorf("the checkpoint's server was not heard: %q", request.Results)
	}
	if !x.h.MCP && !strings.Contains(out, "the summary is all that it gets") {
		t.Errorf("nothing says that there is no server:\n%s", out)
	}
	x.expectFiles(t, map[string]bool{x.home("anywhere"): true, "moved.txt": true})

	out = handoff("switch", "after")
	for _, want := range []string{"OSPREY", "moved.txt", "exit 7", "broken-42", stepMarker(name, len(steps))} {
		if !strings.Contains(out, want) {
			t.Errorf("the next agent is not told of %q:\n%s", want, out)
		}
	}
}

// transcript reads the first turn from the stored transcript. A switch needs this for a
// session that was started outside handoff.
func (x *harnessTest) transcript(t *testing.T) {
	session, err := x.h.Transcripts.Find(x.Getenv, x.session)
	if err != nil {
		t.Fatal(err)
	}
	var events []event.Event
	if skipped, err := x.h.Transcripts.Read(t.Context(), &session, func(e event.Event) { events = append(events, e) }); err != nil || skipped > 0 {
		t.Fatalf("skipped %d records: %v", skipped, err)
	}
	for what, match := range map[string]func(event.Event) bool{
		"the prompt":  func(e event.Event) bool { return e.Kind == event.Prompt && e.Text == "Carry out the first job." },
		"the failure": func(e event.Event) bool { return e.Kind == event.Command && e.ExitCode != nil && *e.ExitCode == 3 },
		"the edit":    func(e event.Event) bool { return e.Kind == event.Edit && e.Path == x.Path("new.txt") },
	} {
		if _, ok := find(events, match); !ok {
			t.Errorf("%s is not among %+v", what, events)
		}
	}
}
