package qwen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

// chain links records, whose uuids count from 1. A record may repeat a field to
// override it.
func chain(records ...string) (file string) {
	for i, fields := range records {
		file += fmt.Sprintf(`{"uuid":"%d","parentUuid":"%d","sessionId":"s","cwd":"/app","timestamp":"2026-01-02T03:04:05Z",%s}`+"\n", i+1, i, fields)
	}
	return file
}

func user(text string) string {
	return fmt.Sprintf(`"type":"user","message":{"parts":[{"text":%q}]}`, text)
}

func call(tool, args string) string {
	return fmt.Sprintf(`"type":"assistant","model":"m","message":{"parts":[{"functionCall":{"id":"c","name":%q,"args":%s}}]}`, tool, args)
}

func result(output string) string {
	return fmt.Sprintf(`"type":"tool_result","message":{"parts":[{"functionResponse":{"id":"c","response":{"output":%q}}}]},"toolCallResult":{"callId":"c","status":"success"}`, output)
}

func system(subtype, payload string) string {
	return fmt.Sprintf(`"type":"system","subtype":%q,"systemPayload":%s`, subtype, payload)
}

func goal(objective string) string {
	return system("goal_state", fmt.Sprintf(`{"snapshot":{"goal":{"objective":%q}}}`, objective))
}

func command(line string) string {
	return system("slash_command", fmt.Sprintf(`{"phase":"invocation","rawCommand":%q}`, line))
}

func TestRead(t *testing.T) {
	edit, rewind := call("edit", `{"file_path":"a"}`), system("rewind", "{}")
	harnesstest.CheckSamples(t, Transcripts(), "s.jsonl", map[string]harnesstest.Sample{
		"a rewind":               {File: chain(user("a"), user("b"), edit, result(""), rewind+`,"parentUuid":"1"`, user("c")), Want: "prompt a | edit /app/a ok | prompt c"},
		"a rewind of all":        {File: chain(user("a"), rewind+`,"parentUuid":null`, user("b")), Want: "prompt b"},
		"a goal, typed first":    {File: chain(user("/goal a  b"), goal("a b"), goal("a b"), user("/goal pause"), goal("c")), Want: "prompt /goal a b | prompt /goal c"},
		"a goal, recorded first": {File: chain(user("a"), goal("b"), command("/goal b")), Want: "prompt a | prompt /goal b"},
		"commands":               {File: chain(user("a"), command("/model m"), command("/plan b"), user("b")), Want: "prompt a | prompt /plan b"},
		"a new folder":           {File: chain(user("a"), edit+`,"cwd":"/new"`, result("")+`,"cwd":"/new"`), Want: "prompt a | edit /new/a ok"},
		"a lost parent":          {File: chain(user("a"), rewind+`,"parentUuid":"x"`), Want: "prompt a"},
		"a replayed record":      {File: chain(user("a"), user("a")+`,"uuid":"1"`), Want: "prompt a"},
		"typed mid-turn":         {File: chain(edit, user("[note] a")+`,"subtype":"mid_turn_user_message","systemPayload":{"displayText":"a"}`, result("")), Want: "prompt a | edit /app/a ok"},
		"generated prompts":      {File: chain(user("a")+`,"subtype":"notification"`, user("b")+`,"provenance":"goal_runtime"`, user("<system-reminder>x</system-reminder> c")), Want: "prompt c"},
		"a subagent inline":      {File: chain(user("a"), user("b")+`,"isSidechain":true`, edit+`,"isSidechain":true`, result("")+`,"isSidechain":true`), Want: "prompt a | sub edit /app/a ok"},
		"an old exit code":       {File: chain(call("run_shell_command", `{"command":"make"}`), result("Output: x\nError: (none)\nExit Code: 2\nSignal: (none)")), Want: "command make failed 2"},
		"no result":              {File: chain(edit), Want: "edit /app/a unknown"},
		"thoughts":               {File: chain(`"type":"assistant","message":{"parts":[{"text":"a","thought":true},{"text":"b"}]}`), Want: "reasoning a | message b"},
		"a plan":                 {File: chain(call("exit_plan_mode", `{"plan":"Go"}`), result("")), Want: `plan Go | tool_call {"plan":"Go"} ok`},
		"an answer":              {File: chain(call("ask_user_question", `{}`), result("User has provided the following answers:\n\nBoth")), Want: "tool_call {} ok | reply Both"},
		"manual and failed":      {File: chain(user("a"), system("chat_compression", `{"info":{"triggerReason":"manual"}}`), system("chat_compression", `{"info":{"compressionStatus":2}}`)), Want: "prompt a | compaction manual"},
		"a field of any type":    {File: chain(user("a")+`,"model":7`) + "[1]\n", Want: "prompt a", Skipped: 1},
	})
}

func TestRecordings(t *testing.T) {
	for name, want := range map[string]string{
		"transcript":           "command touch made.txt; echo out; echo err >&2; exit 3 failed 3 | plan [{Write tests pending}] | command rm made.txt not_run",
		"transcript-compacted": "compaction Mock summary. auto",
		"error":                "edit /home/dev/project/a.txt ok | command env | grep -i session ok 0 | error 400 scripted failure",
	} {
		got := harnesstest.Read(t, Transcripts(), "testdata/"+name+".jsonl")
		got.Events = slices.DeleteFunc(got.Events, func(e event.Event) bool {
			return e.Kind == event.Prompt || e.Kind == event.Message || e.Kind == event.ToolCall
		})
		harnesstest.CheckTranscript(t, got, harnesstest.Sample{Want: want})
		if edits := got.EventsOfKind(event.Edit); len(edits) > 0 && edits[0].Diff != "@@ -0,0 +1,1 @@\n+one\n" {
			t.Errorf("diff = %q", edits[0].Diff)
		}
	}
}

func TestSessions(t *testing.T) {
	home, padding := t.TempDir(), user(strings.Repeat("long ", 40_000))
	path := harnesstest.WriteFile(t, home, ".qwen/projects/-app/chats/s.jsonl", chain(user("a"), call("ls", "{}"), padding, system("custom_title", `{"customTitle":"Named"}`)))
	harnesstest.WriteFile(t, home, ".qwen/projects/-app/chats/t.jsonl", chain(user("a")+`,"isSidechain":true,"sessionId":"t"`))
	harnesstest.CheckOnlySession(t, Transcripts(), home, harness.Session{Harness: "qwen", ID: "s", Path: path, Dir: "/app", Title: "Named", Model: "m"})
}
