package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

func describe(e event.Event) string {
	line := fmt.Sprint(e.Kind, " ", e.Text, e.Path, " ", e.Outcome)
	if e.ExitCode != nil {
		line += fmt.Sprint(" ", *e.ExitCode)
	}
	for _, todo := range e.Todos {
		line += fmt.Sprint(" ", todo)
	}
	return strings.Join(strings.Fields(line+" "+e.Diff), " ")
}

func TestDecoder(t *testing.T) {
	const (
		run  = `{"sessionUpdate":"tool_call","toolCallId":"c","kind":"execute","rawInput":{"command":"make"}}` + "\n"
		then = `{"sessionUpdate":"tool_call_update","toolCallId":"c",`
		say  = `{"sessionUpdate":"agent_message_chunk",`
	)
	for updates, want := range map[string]string{
		say + `"content":{"text":"a"}}` + "\n" + say + `"content":{"text":"b"}}` + "\n" + say + `"messageId":"2","content":{"text":"c"}}`: "message ab; message c",
		`{"sessionUpdate":"user_message_chunk","content":{"text":"hi"}}` + "\n" + `{"sessionUpdate":"novel"}`:                             "prompt hi",
		`{"sessionUpdate":"plan","entries":[{"content":"a","status":"pending"},{"content":"b","status":"cancelled"}]}`:                    "plan {a pending}",

		run:                                  "command make unknown",
		run + then + `"status":"completed"}`: "command make unknown",
		run + then + `"status":"failed"}`:    "command make failed",
		run + then + `"status":"completed","rawOutput":{"exit_code":3,"output":[1,2]}}`:                            "command make failed 3",
		run + then + `"status":"completed","rawOutput":{"contents":[{"type":"text"},{"exitCode":0}]}}`:             "command make ok 0",
		run + then + `"status":"completed","rawOutput":{"details":[],"metadata":{"exit":2}}}`:                      "command make failed 2",
		run + then + `"status":"failed","rawOutput":{"exitCode":0}}`:                                               "command make failed",
		run + then + `"status":"in_progress","rawOutput":{"exit_code":0}}` + "\n" + then + `"status":"completed"}`: "command make unknown",

		then + `"kind":"edit","content":[{"type":"diff","path":"f","oldText":"a\n","newText":"b\n"}]}` + "\n" + then + `"status":"completed","content":[]}`: "edit " + filepath.Join("/app", "f") + " ok @@ -1,1 +1,1 @@ -a +b",
	} {
		var got []string
		d := Decoder{Dir: "/app", Emit: func(e event.Event) { got = append(got, describe(e)) }}
		for line := range strings.Lines(updates) {
			if err := d.Add(jsonl.Raw(line), time.Time{}); err != nil {
				t.Fatal(err)
			}
		}
		d.Flush()
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\ngot %q, want %q", updates, got, want)
		}
	}
}

func TestTokensAreCountedOnce(t *testing.T) {
	want := event.Tokens{Input: 100, CacheRead: 900, Output: 30, Reasoning: 20}
	for _, u := range []usage{
		{Input: 100, CacheRead: 900, Output: 10, Thought: 20, Total: 1030},
		{Input: 100, CacheRead: 900, Output: 30, Thought: 20, Total: 1030},
		{Input: 1000, CacheRead: 900, Output: 10, Thought: 20, Total: 1030},
		{Input: 1000, CacheRead: 900, Output: 30, Reasoning: 20, Total: 1030},
	} {
		if got := u.tokens(); got != want {
			t.Errorf("%+v: got %#v", u, got)
		}
	}
}

func TestMergeJSONKeepsRuleOrder(t *testing.T) {
	got := mergeJSON(jsonl.Raw(`{"permission":{"z":"ask","*":"deny"},"instructions":["a"]}`), jsonl.Raw(`{"instructions":["b"]}`))
	if want := `{"instructions":["a","b"],"permission":{"z":"ask","*":"deny"}}` + "\n"; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestCopilotAnswerMayBeginWithError(t *testing.T) {
	home := t.TempDir()
	log := filepath.Join(home, "session-state", "s", "events.jsonl")
	end := turnEnd{Turn: harness.Turn{Launch: harness.Launch{Env: []string{"COPILOT_HOME=" + home}}}, session: "s", lastChunk: "Error: handling is fine"}
	if copilotFailure(t.Context(), end) == nil {
		t.Error("without a log, it must be taken for an error")
	}
	if err := os.MkdirAll(filepath.Dir(log), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(log, []byte(`{"type":"session.error"}`+"\n"+`{"type":"assistant.message"}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := copilotFailure(t.Context(), end); err != nil {
		t.Errorf("got %v", err)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`{"sessionUpdate":"agent_message_chunk","messageId":"1","content":{"text":"a"}}
		{"sessionUpdate":"tool_call","toolCallId":"c","kind":"execute","rawInput":{"command":["sh","-c","make"]}}
		{"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed","rawOutput":{"metadata":{"exit":2}}}
		{"sessionUpdate":"tool_call","toolCallId":"d","kind":"edit","content":[{"type":"diff","path":"f","oldText":"a\n","newText":"b\n"}]}
		{"sessionUpdate":"plan","entries":[{"content":"a","status":"pending"}]}`)
	f.Fuzz(func(t *testing.T, updates string) {
		d := Decoder{Dir: "/app", Live: true, Emit: func(e event.Event) {
			if e.Kind == "" || e.Outcome == event.OK && e.ExitCode != nil && *e.ExitCode != 0 {
				t.Errorf("event %+v", e)
			}
		}}
		for line := range strings.Lines(updates) {
			_ = d.Add(jsonl.Raw(line), time.Time{}) // invalid updates return an error
		}
		d.Flush()
		if len(d.calls) > 0 {
			t.Errorf("%d calls were never reported", len(d.calls))
		}
	})
}
