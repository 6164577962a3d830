package mcpserver

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/redact"
)

func saved(t *testing.T, store checkpoint.Store, header checkpoint.Header, words string) *checkpoint.Checkpoint {
	t.Helper()
	b := checkpoint.NewBuilder(redact.New(nil))
	for _, e := range []event.Event{
		{Kind: event.Prompt, Text: words}, {Kind: event.Message, Text: "the answer"}, {Kind: event.Plan, Text: "the plan"},
		{Kind: event.Edit, Path: "/p/cart.go", Outcome: event.OK}, {Kind: event.Command, Text: "go test", Outcome: event.Failed, Output: "setup\nwant 3, got 4"},
	} {
		b.Add(e)
	}
	c, err := b.Checkpoint(header, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := store.Save(c); err != nil {
		t.Fatal(err)
	}
	return c
}

func ask(t *testing.T, o Options, method, params string) string {
	t.Helper()
	var out strings.Builder
	if err := Serve(t.Context(), strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)), &out, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func call(t *testing.T, o Options, tool, arguments string) string {
	t.Helper()
	return ask(t, o, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func TestTools(t *testing.T) {
	o := Options{Store: checkpoint.Store(t.TempDir())}
	o.Checkpoint = saved(t, o.Store, checkpoint.Header{Task: "t1"}, "the goal")
	for _, c := range [][2]string{
		{ask(t, o, "server/discover", "{}"), "-32601"},
		{ask(t, o, "initialize", `{"protocolVersion":"2025-06-18"}`), "2025-06-18"},
		{ask(t, o, "tools/list", "{}"), `"readOnlyHint":true`},
		{ask(t, o, "tools/call", `{"name":"get_checkpoint"}`), "e1 test, failed, unresolved"},
		{call(t, o, "list_conversation", `{"role":"agent"}`), "the answer"},
		{call(t, o, "list_evidence", `{"kind":"test"}`), "want 3"},
		{call(t, o, "read_evidence", `{"id":"e1"}`), `setup\nwant 3`},
		{call(t, o, "list_files", "{}"), "cart.go"},
		{call(t, o, "read_plan", "{}"), "the plan"},
		{call(t, o, "search", `{"query":"GOT want"}`), "e1 test"},
		{call(t, o, "search", `{}`), `"isError":true`},
		{call(t, o, "read_evidence", `{"id":"e9"}`), `"isError":true`},
		{call(t, o, "read_plan", `{"page":-1}`), `"isError":true`},
		{call(t, o, "read_plan", `{"page":"x"}`), `"isError":true`},
		{call(t, o, "write_file", "{}"), "-32602"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("%q is not in %s", c[1], c[0])
		}
	}
}

func TestOnlyThisTaskAndOnlyWhatIsShared(t *testing.T) {
	o := Options{Store: checkpoint.Store(t.TempDir())}
	earlier := saved(t, o.Store, checkpoint.Header{Task: "t1"}, "earlier goal")
	named := func(c *checkpoint.Checkpoint) string {
		return call(t, o, "search", fmt.Sprintf(`{"query":"a","checkpoint":%q}`, c.ID))
	}
	o.Checkpoint = saved(t, o.Store, checkpoint.Header{Task: "t1", Mode: checkpoint.Reanalyze}, "the goal")
	for _, got := range []string{named(earlier), named(o.Checkpoint)} {
		if !strings.Contains(got, "goal") || strings.Contains(got, "answer") || strings.Contains(got, "plan") || strings.Contains(got, "want") {
			t.Errorf("reanalyze shared %s", got)
		}
	}
	for _, task := range []string{"t1", ""} {
		o.Checkpoint = saved(t, o.Store, checkpoint.Header{Task: task}, "the goal")
		for _, other := range []string{"t2", ""} {
			if got := named(saved(t, o.Store, checkpoint.Header{Task: other}, "a stranger")); strings.Contains(got, "stranger") {
				t.Errorf("task %q read task %q: %s", task, other, got)
			}
		}
	}
}

func TestPagesAreBoundedAndLoseNothing(t *testing.T) {
	o := Options{Store: checkpoint.Store(t.TempDir())}
	o.Checkpoint = saved(t, o.Store, checkpoint.Header{}, strings.Repeat("\"界\"\n", 9000)+strings.Repeat("`", 40_000)+strings.Repeat("界", 20_000))
	seen := 0
	for page, more := 1, true; more; page++ {
		got := call(t, o, "list_conversation", fmt.Sprintf(`{"page":%d}`, page))
		if len(got) > MaxResult {
			t.Errorf("page %d has %d bytes", page, len(got))
		}
		seen, more = seen+strings.Count(got, "界"), strings.Contains(got, "Call again")
	}
	if seen != 29_000 {
		t.Errorf("the pages held %d characters", seen)
	}
}
