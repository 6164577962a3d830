package codexui

import (
	"fmt"
	"reflect"
	"testing"

	"handoff/internal/access"
	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonl"
)

func parse[T any](s string) T { return jsonl.As[T](jsonl.Raw(s)) }

func TestAccess(t *testing.T) {
	for request, want := range map[string]access.Level{
		`{}`: access.ReadOnly,
		`{"sandbox":"read-only","approvalPolicy":"untrusted"}`:                 access.ReadOnly,
		`{"permissions":"my-own"}`:                                             access.ReadOnly,
		`{"sandbox":"danger-full-access","collaborationMode":{"mode":"plan"}}`: access.ReadOnly,
		`{"sandbox":"workspace-write","approvalPolicy":"on-request"}`:          access.Ask,
		`{"sandbox":"danger-full-access","approvalPolicy":"untrusted"}`:        access.Ask,
		`{"permissions":":workspace","approvalPolicy":"never"}`:                access.Workspace,
		`{"sandbox":"workspace-write","approvalsReviewer":"auto_review"}`:      access.Workspace,
		`{"sandboxPolicy":{"type":"externalSandbox"}}`:                         access.Full,
		`{"permissions":":danger-full-access"}`:                                access.Full,
	} {
		var s settings
		s.apply(parse[change](request))
		if got := s.access(); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func TestPaging(t *testing.T) {
	for params, want := range map[string]string{
		`{}`:                                 "[a b c] <nil>",
		`{"limit":2}`:                        "[a b] c",
		`{"limit":2,"sortDirection":"desc"}`: "[c b] a",
		`{"cursor":"b"}`:                     "[b c] <nil>",
		`{"cursor":{"itemId":"b"}}`:          "[c] <nil>",
		`{"cursor":"z"}`:                     `invalid cursor: "z"`,
	} {
		result, err := pageOf([]string{"a", "b", "c"}, func(id string) string { return id }, parse[paging](params), "asc")
		got := fmt.Sprintf("%v %v", result["data"], result["nextCursor"])
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", params, got, want)
		}
	}
}

func TestListFilters(t *testing.T) {
	adopted := &thread{Conversation: &chat.Conversation{ID: "t", Dir: "/work"}, detail: detail{Info: threadInfo{Name: new("The parser"), Preview: "Fix it", Source: "cli"}}}
	for params, want := range map[string]bool{
		`{}`:                         true,
		`{"cwd":"/work"}`:            true,
		`{"cwd":["/other","/work"]}`: true,
		`{"searchTerm":"PARSER"}`:    true,
		`{"searchTerm":"fix","sourceKinds":["cli"]}`: true,
		`{"cwd":"/other"}`:                           false,
		`{"archived":true}`:                          false,
		`{"searchTerm":"lexer"}`:                     false,
		`{"includedThreadIds":[]}`:                   false,
		`{"excludedThreadIds":["t"]}`:                false,
		`{"parentThreadId":"p"}`:                     false,
		`{"projectId":"p"}`:                          false,
	} {
		if got := parse[listParams](params).matches(adopted); got != want {
			t.Errorf("%s: got %v", params, got)
		}
	}
}

func TestABackendIsNeverWrittenToCodexsConfig(t *testing.T) {
	for _, c := range []struct{ method, params, want string }{
		{"config/value/write", `{"keyPath":"model","value":"gpt"}`, `{"keyPath":"model","value":"gpt"}`},
		{"config/value/write", `{"keyPath":"profiles.a.model","value":"handoff/x","mergeStrategy":"replace"}`, `{"edits":[]}`},
		{"config/batchWrite", `{"edits":[{"keyPath":"model","value":"handoff/x"},{"keyPath":"model_reasoning_effort"},{"keyPath":"theme"}]}`, `{"edits":[{"keyPath":"theme"}]}`},
	} {
		got, changed := withoutDefaultModel(message{Method: c.method, Params: jsonl.Raw(c.params)})
		if changed != (c.params != c.want) || !reflect.DeepEqual(jsonl.As[object](got.Params), parse[object](c.want)) {
			t.Errorf("%s: got %s, %v", c.params, got.Params, changed)
		}
	}
}

func TestInput(t *testing.T) {
	for parts, want := range map[string]string{
		`[{"type":"text","text":"See"},{"type":"localImage","path":"/a.png"}]`: "See\n\nAttached: /a.png",
		`[{"type":"image","url":"data:"}]`:                                     "",
	} {
		in := parse[input](parts)
		if refused := in.check() != nil; refused != (want == "") || !refused && in.text() != want {
			t.Errorf("%s: got %q, %v", parts, in.text(), in.check())
		}
	}
}
