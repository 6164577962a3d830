package acpserver

import (
	"errors"
	"reflect"
	"testing"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
)

func TestPromptOf(t *testing.T) {
	for _, c := range []struct{ blocks, want string }{
		{`[{"type":"text","text":"a"},{"type":"text","text":"b"}]`, "a\nb"},
		{`[{"type":"text","text":"See "},{"type":"resource_link","uri":"file:///my%20file.go#L3"}]`, "See `/my file.go#L3`"},
		{`[{"type":"resource_link","uri":"https://example.invalid/a"}]`, "`https://example.invalid/a`"},
		{`[{"type":"resource","resource":{"uri":"file:///a","text":"x"}},{"type":"text","text":" is wrong"}]`, "`/a` is wrong\n\n`/a`:\n" + text.Fence("x")},
		{`[{"type":"text","text":"a"},{"type":"image"}]`, ""},
	} {
		got, err := promptOf(jsonl.As[[]block](jsonl.Raw(c.blocks)))
		if got != c.want || refusal.Is(err) != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", c.blocks, got, err, c.want)
		}
	}
}

func TestDiffs(t *testing.T) {
	diff := func(before, after string) object {
		return object{"type": "diff", "path": "/f", "oldText": before, "newText": after}
	}
	for hunks, want := range map[string][]object{
		"":                                       nil,
		"@@ -0,0 +1 @@\n+a\n":                    {{"type": "diff", "path": "/f", "newText": "a\n"}},
		"@@ -1,2 +1,2 @@\n same\n-a\n+b\n":       {diff("same\na\n", "same\nb\n")},
		"@@ -1 +1 @@\n-a\n+b\n@@ -9 +8,0 @@\n-c": {diff("a\n", "b\n"), diff("c\n", "")},
	} {
		if got := diffs("/f", hunks); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, want %v", hunks, got, want)
		}
	}
}

func TestToolCall(t *testing.T) {
	for _, c := range []struct {
		event        event.Event
		kind, status string
	}{
		{event.Event{Kind: event.Command, Partial: true}, "execute", "in_progress"},
		{event.Event{Kind: event.Command, Outcome: event.NotRun}, "execute", "failed"},
		{event.Event{Kind: event.Edit, Outcome: event.OK}, "edit", "completed"},
		{event.Event{Kind: event.ToolCall, Outcome: event.Unknown}, "other", "failed"},
	} {
		if got := toolCall(c.event); got["kind"] != c.kind || got["status"] != c.status {
			t.Errorf("%+v: got %v", c.event, got)
		}
	}
}

func TestErrorCodes(t *testing.T) {
	for want, err := range map[int]error{
		0:                     errors.New("broken"),
		jsonrpc.InvalidParams: refusal.Errorf("refused"),
		notFound:              &jsonrpc.Error{Code: notFound},
	} {
		got := 0
		if coded, ok := errors.AsType[*jsonrpc.Error](rpcError(err)); ok {
			got = coded.Code
		}
		if got != want {
			t.Errorf("%v: got code %d, want %d", err, got, want)
		}
	}
}
