package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/redact"
)

func prompt(s string) event.Event  { return event.Event{Kind: event.Prompt, Text: s} }
func message(s string) event.Event { return event.Event{Kind: event.Message, Text: s} }

func command(line string, code int, output string) event.Event {
	outcome := event.OK
	if code != 0 {
		outcome = event.Failed
	}
	return event.Event{Kind: event.Command, Text: line, Outcome: outcome, ExitCode: &code, Output: output}
}

func build(t *testing.T, events ...event.Event) *Checkpoint {
	t.Helper()
	b := NewBuilder(redact.New(nil))
	b.Begin(Source{Backend: "a", Dir: "/p"})
	for _, e := range events {
		b.Add(e)
	}
	c, err := b.Checkpoint(Header{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func textsByRole(c *Checkpoint, role Role) (list []string) {
	for _, e := range c.Conversation {
		if e.Role == role {
			list = append(list, e.Text)
		}
	}
	return list
}

func TestUnresolvedFailures(t *testing.T) {
	fail := func(line string) event.Event { return command(line, 1, "boom") }
	pass := func(line string) event.Event { return command(line, 0, "ok") }
	for _, c := range []struct {
		want   int
		events []event.Event
	}{
		{0, []event.Event{fail("go test ./a"), pass("go test ./a")}},
		{1, []event.Event{pass("go test ./a"), fail("go test ./a"), fail("go test ./a")}},
		{0, []event.Event{fail("cd /p && CI=1 npm run test 2>&1 | tail -20"), pass("npm test")}},
		{1, []event.Event{fail("cd a && npm test"), pass("cd b && npm test")}},
		{0, []event.Event{fail("go test ./a -run X -v"), pass("go test ./...")}},
		{1, []event.Event{fail("go test ./..."), pass("go test ./a")}},
		{1, []event.Event{fail("go test ./a"), pass("go test ./b"), pass("go vet ./..."), pass("go test")}},
		{1, []event.Event{fail("go test ./a"), pass("go test ./... -run X")}},
		{0, []event.Event{fail("python -m pytest tests/a.py::test_x"), pass("uv run pytest tests/")}},
		{1, []event.Event{fail("make build && make test"), pass("make build")}},
		{0, []event.Event{fail("make build && make test"), pass("make build"), pass("make test")}},
		{0, []event.Event{fail("mise run lint"), pass("mise run fmt && mise run lint 2>&1 | tail")}},
		{0, []event.Event{command("make lint && make test", 2, "a.go:1:2: unused"), pass("make lint")}},
		{1, []event.Event{fail("make lint"), command("make lint && make test", 2, "--- FAIL: TestA")}},
		{0, []event.Event{fail("go build ./a"), pass("go test -race -timeout 5m ./...")}},
		{0, []event.Event{fail("go test ./a -run TestOne"), pass("go test ./a -run 'TestOne|TestTwo'")}},
		{1, []event.Event{fail("go test ./..."), command("go test ./... | head -1", 0, "ok  a")}},
		{0, []event.Event{fail("git push"), pass("git pull --rebase && git push -u origin x")}},
		{1, []event.Event{fail("./deploy"), pass("ls")}},
		{0, []event.Event{command("golangci-lint run", 127, "command not found"), pass("make lint")}},
		{1, []event.Event{command("pytest", 127, "command not found"), pass("ls")}},
		{0, []event.Event{command("grep -r 'a|b' .", 1, ""), command("ls | rg x", 1, "")}},
		{1, []event.Event{command("grep x missing", 2, "no such file")}},
		{1, []event.Event{command("go build ./... && grep x y", 1, "a.go:1: undefined: x")}},
		{1, []event.Event{fail("pytest"), command("pytest | tail -3", 0, "2 failed, 1 passed")}},
		{1, []event.Event{fail("pytest"), {Kind: event.Command, Text: "pytest", Outcome: event.NotRun}}},
		{1, []event.Event{fail("python3 - <<'E'\nimport a\nE\n"), pass("python3 - <<'E'\nimport b\nE\n")}},
	} {
		var tracker FailureTracker
		for _, e := range c.events {
			tracker.Add(e)
		}
		unresolved := slices.DeleteFunc(build(t, c.events...).Evidence, func(e Evidence) bool { return !e.Unresolved })
		if len(tracker.Failed()) != c.want || len(unresolved) != c.want {
			t.Errorf("after %q: tracker has %d and checkpoint %d, want %d", c.events[0].Text, len(tracker.Failed()), len(unresolved), c.want)
		}
	}
}

func TestOnlyAResultKeepsAFailedLookUp(t *testing.T) {
	var tracker FailureTracker
	b := NewBuilder(redact.New(nil))
	for _, e := range []event.Event{command("cat missing", 1, "no such file"), command("ls", 0, "")} {
		tracker.Add(e)
		b.Add(e)
	}
	c, err := b.Checkpoint(Header{}, nil)
	if err != nil || slices.ContainsFunc(c.Timeline, func(s Step) bool { return s.Unresolved }) || len(tracker.Failed()) != 1 {
		t.Errorf("%v; the tracker has %v, and the checkpoint %+v", err, tracker.Failed(), c.Timeline)
	}
	if tracker.Add(command("cat missing", 0, "")); tracker.Failed() != nil {
		t.Errorf("after it passed, the tracker has %v", tracker.Failed())
	}
}

func TestErrorIsUnresolvedUntilAgentContinues(t *testing.T) {
	c := build(t, event.Event{Kind: event.Error, Text: "retrying"}, message("hi"), event.Event{Kind: event.Error, Text: "usage limit reached"})
	if c.Evidence[0].Unresolved || !c.Evidence[1].Unresolved || c.Evidence[1].Lines[0] != "usage limit reached" {
		t.Errorf("got %+v", c.Evidence)
	}
}

func TestFailureReasonIsFoundAnywhereInOutput(t *testing.T) {
	for _, n := range []int{20, 20_000} {
		noise := strings.Repeat("--- PASS: TestError (0.00s)\nwarning: cannot cache\n", n)
		for _, reason := range []string{
			"--- FAIL: TestCart\n    cart_test.go:9: the total is off by one", "E   KeyError: 'off by one'",
			"a.ts(3,1): error TS2322: off by one", "\x1b[31mthread 'main' panicked at a.rs:1:\x1b[0m\noff by one",
		} {
			e := build(t, command("make test", 2, noise+reason+"\n"+noise+"FAIL")).Evidence[0]
			if e.Kind != Test || !strings.Contains(strings.Join(e.Lines[:2], "\n"), "off by one") {
				t.Errorf("%q gave %s, %q", reason, e.Kind, e.Lines)
			}
		}
	}
}

func TestNothingPrivateIsStored(t *testing.T) {
	secret, id := "sk-"+strings.Repeat("a1B2", 8), "toolu_"+strings.Repeat("x", 24)
	leak := "with " + secret + " and " + id
	c := build(t, prompt(leak), message(leak), command(leak, 1, strings.Repeat("x\n", 1<<17)+"error: "+leak+strings.Repeat("\nx", 1<<17)),
		command("env | sort", 0, "EDITOR=private"), event.Event{Kind: event.Plan, Text: leak}, event.Event{Kind: event.Plan, Todos: []event.Todo{{Text: leak}}},
		event.Event{Kind: event.Compaction, Text: leak}, event.Event{Kind: event.ToolCall, ID: "private", Tool: "t", Outcome: event.Failed, Output: leak},
		event.Event{Kind: event.ToolCall, Tool: "t", Text: `{"body":"` + leak + `"}`, Outcome: event.OK, Output: strings.Repeat("x ", 240) + leak},
		event.Event{Kind: event.ToolCall, Tool: "read", Text: `{"path":"/p/.env"}`, Outcome: event.OK, Output: "EDITOR=private"},
		event.Event{Kind: event.Edit, Path: "a", Outcome: event.OK, Diff: "+" + leak}, event.Event{Kind: event.Edit, Path: ".env", Outcome: event.OK, Diff: "+A=private"},
		event.Event{Kind: event.Permission, Request: &event.Request{Text: "private"}}, event.Event{Kind: event.Reasoning, Text: "private"})
	data, _ := c.encode()
	for _, s := range []string{secret[:12], id, "private"} {
		if strings.Contains(string(data), s) {
			t.Errorf("%q was stored", s)
		}
	}
}

func TestLongHistoryKeepsPromptsAndUnresolvedFailures(t *testing.T) {
	events := []event.Event{prompt("the goal"), command("go test ./old", 1, "panic: early")}
	filler := strings.Repeat("word ", 800)
	for i := range 3000 {
		events = append(events, prompt(fmt.Sprint("step ", i)), message(filler), command(fmt.Sprint("cat ", i), 0, filler))
	}
	c := build(t, events...)
	data, _ := c.encode()
	if first := c.Evidence[0]; len(data) > 5<<20 || len(textsByRole(c, Person)) != 3001 || !first.Unresolved || first.Lines[0] != "panic: early" {
		t.Errorf("%d bytes, %d prompts, and first %+v", len(data), len(textsByRole(c, Person)), first)
	}
	if c.Dropped.Messages+len(textsByRole(c, Agent)) != 3000 || c.Dropped.Evidence+len(c.Evidence) != 3001 {
		t.Errorf("dropped %+v", c.Dropped)
	}
}

func TestReportIsNotTruncated(t *testing.T) {
	r := NewReporter(redact.New(nil))
	long := strings.Repeat("word ", maxEntryBytes) + "end"
	r.Add(prompt(long))
	for range 3 * maxRecords {
		r.Add(command("grep x", 1, ""))
	}
	r.Add(event.Event{Kind: event.Edit, Path: "a.go", Outcome: event.OK})
	r.Add(event.Event{Kind: event.Edit, Path: "b.go", Outcome: event.Failed})
	r.Add(event.Event{Kind: event.Command, Text: "ls", Subagent: true})
	r.Add(event.Event{Kind: event.Compaction, Trigger: event.Auto})
	got := r.Report(Source{Dir: "/p"}, 0)
	if got.Prompts[0].Text != long || len(got.Commands) != 3*maxRecords || got.Commands[0].Outcome != event.Failed ||
		!slices.Equal(got.FilesEdited, []string{"/p/a.go"}) || got.Compactions.Auto != 1 {
		t.Errorf("got %d commands, files %q, %+v", len(got.Commands), got.FilesEdited, got.Compactions)
	}
}

func TestStore(t *testing.T) {
	store := Store(t.TempDir())
	c := build(t, prompt("one"))
	id := c.ID
	if err := errors.Join(store.Save(c), store.Save(c), store.Save(build(t, prompt("two")))); err != nil || c.ID != id {
		t.Fatalf("saved %s as %s: %v", id, c.ID, err)
	}
	if list, err := store.List(); err != nil || len(list) != 2 {
		t.Errorf("listed %v, %v", list, err)
	}
	if loaded, err := store.Load(id[3:11]); err != nil || loaded.ID != id || loaded.Conversation[0].Text != "one" {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	for _, name := range []string{"", "cp-", "../x"} {
		if _, err := store.Load(name); !errors.Is(err, ErrNotFound) {
			t.Errorf("Load(%q): %v", name, err)
		}
	}

	data, _ := os.ReadFile(store.path(id))
	newer := []byte(strings.Replace(string(data), `"version":2`, `"version":3`, 1))
	if err := errors.Join(os.WriteFile(store.path(id), newer, 0o600), os.WriteFile(store.path(contentID(newer)), newer, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Load(id); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a changed file: %v", err)
	}
	if _, err := store.Load(contentID(newer)); err == nil || !strings.Contains(err.Error(), "Upgrade") {
		t.Errorf("a newer format: %v", err)
	}
}

func TestParsePartsAndMode(t *testing.T) {
	if parts, err := ParseParts("Files, latest answer,", "files"); err != nil || !slices.Equal(parts, []Part{PartAnswer, PartFiles}) {
		t.Errorf("got %q, %v", parts, err)
	}
	_, partErr := ParseParts("fils")
	_, modeErr := ParseMode("resume")
	if mode, _ := ParseMode("Execute_Plan"); mode != ExecutePlan || partErr == nil || modeErr == nil {
		t.Errorf("got %q, %v, %v", mode, partErr, modeErr)
	}
}

func TestReplyIsInConversationButNotInReportedPrompts(t *testing.T) {
	r := NewReporter(redact.New(nil))
	r.Add(prompt("Add a cache"))
	r.Add(event.Event{Kind: event.Prompt, Reply: true, Text: "Which one? → Redis"})
	c, err := r.Checkpoint(Header{}, nil)
	if words := textsByRole(c, Person); err != nil || !slices.Equal(words, []string{"Add a cache", "Which one? → Redis"}) {
		t.Errorf("the person said %q: %v", words, err)
	}
	if prompts := r.Report(Source{}, 0).Prompts; len(prompts) != 1 {
		t.Errorf("prompts = %q", prompts)
	}
}
