package gemini

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

const sessionFields = `"sessionId":"12345678-aaaa","projectHash":"h","startTime":"2026-01-02T03:04:05Z"`

func jsonLines(lines ...string) string {
	return "{" + sessionFields + "}\n" + strings.Join(lines, "\n") + "\n"
}

func document(after string, messages ...string) string {
	return "{\n  " + sessionFields + ",\n  \"messages\": [\n" + strings.Join(messages, ",\n") + "\n  ]" + after + "\n}"
}

func user(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"text":%q}]}`, id, text)
}

func assistant(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","model":"pro","content":%q}`, id, text)
}

func toolCall(id, tool, args, status, output string) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","model":"pro","content":"","toolCalls":[{"id":"c","name":%q,"args":%s,"status":%q,"result":[{"functionResponse":{"response":{"output":%q}}}]}]}`,
		id, tool, args, status, output)
}

func shellCall(id, status, output string) string {
	return toolCall(id, "run_shell_command", `{"command":"make"}`, status, output)
}

func TestCorpus(t *testing.T) {
	harnesstest.CheckCorpus(t, &harness.Harness{Type: "gemini", Transcripts: Transcripts()})
}

func TestRead(t *testing.T) {
	const rewind, old = `{"$rewindTo":"2"}`, "Command: make\nDirectory: (root)\nOutput: x\nError: (none)\nExit Code: %s\nSignal: %s\nBackground PIDs: (none)\nProcess Group PGID: 7"
	snapshot := user("s", "<state_snapshot>So far.</state_snapshot>")
	harnesstest.CheckSamples(t, Transcripts(), "session.json", map[string]harnesstest.Sample{
		"a document":               {File: "\uFEFF" + document("", `{"type":"user","content":"a"}`, `{"type":"info","content":"Update!"}`, assistant("2", "b")), Want: "prompt a | message b"},
		"a document on a line":     {File: "{" + sessionFields + `,"messages":[` + user("1", "a") + "]}", Want: "prompt a"},
		"a document that's cut":    {File: strings.TrimSuffix(document("", user("1", "a"), assistant("2", "b")), "\"}\n  ]\n}"), Want: "prompt a", Skipped: 1},
		"a final answer in a call": {File: jsonLines(toolCall("1", "complete_task", `{"result":"Done"}`, "success", "")), Want: "message Done"},
		"a subagent's document":    {File: document(",\n  \"kind\": \"subagent\"", user("1", "a")), Want: "sub prompt a"},
		"a truncated line":         {File: jsonLines(user("1", "a"), `{"id":"2","con`+user("3", "b")), Want: "prompt a | prompt b", Skipped: 1},
		"a rewritten message":      {File: jsonLines(assistant("1", "a"), assistant("1", "a"), shellCall("2", "scheduled", ""), shellCall("2", "success", "Output: x"), shellCall("2", "success", "Output: x")), Want: "message a | command make ok 0"},
		"a rewind":                 {File: jsonLines(user("1", "a"), user("2", "b"), shellCall("3", "success", "Output: x"), assistant("4", "c"), rewind), Want: "prompt a | command make ok 0"},
		"a failed request":         {File: jsonLines(user("1", "a"), user("2", "b"), shellCall("3", "success", "Output: x"), rewind), Want: "prompt a | prompt b | command make ok 0"},
		"a retried request":        {File: jsonLines(user("1", "a"), user("2", "b"), rewind, user("3", "c")), Want: "prompt a | prompt c"},
		"a rewind to nothing":      {File: jsonLines(user("1", "a"), rewind), Want: "prompt a"},
		"a history that is set":    {File: jsonLines(user("1", "a"), `{"$set":{"messages":[`+user("1", "a")+","+user("8", "a")+","+user("9", "b")+`]}}`), Want: "prompt a | prompt b"},
		"a compaction's tail":      {File: jsonLines(user("1", "a"), snapshot, user("8", "a"), `{"$patch":{"removeIds":["1"]}}`, user("9", "a")), Want: "prompt a | compaction So far. unknown | prompt a"},
		"injected context":         {File: jsonLines(user("1", "<session_context>x</session_context>"), user("2", "a\n<hook_context>x</hook_context>"), user("3", "System: Please continue."), user("4", "/stats")), Want: "prompt a"},
		"a pasted file":            {File: jsonLines(`{"id":"1","type":"user","content":["see @a","\n--- Content from referenced files ---","x"]}`), Want: "prompt see @a"},
		"what was displayed":       {File: jsonLines(`{"id":"1","type":"user","content":{"text":"expanded"},"displayContent":"/review"}`), Want: "prompt /review"},
		"old exit codes":           {File: jsonLines(shellCall("1", "success", fmt.Sprintf(old, "0", "0")), shellCall("2", "success", fmt.Sprintf(old, "2", "(none)")), shellCall("3", "success", fmt.Sprintf(old, "(none)", "9"))), Want: "command make ok 0 | command make failed 2 | command make failed"},
		"a code in the output":     {File: jsonLines(shellCall("1", "success", "Output: x\nExit Code: 5\ny\nProcess Group PGID: 7")), Want: "command make ok 0"},
		"commands with no end":     {File: jsonLines(shellCall("1", "cancelled", ""), shellCall("2", "success", "Command moved to background (PID: 7)."), shellCall("3", "executing", ""), assistant("4", "a")), Want: "command make not_run | command make unknown | command make unknown | message a"},
		"edits":                    {File: jsonLines(toolCall("1", "replace", `{"file_path":"a"}`, "error", ""), toolCall("2", "write_file", `{"file_path":"b"}`, "success", "")), Want: "edit a failed | edit b ok"},
		"an answer":                {File: jsonLines(toolCall("1", "ask_user", `{"questions":[{"question":"Which?"}]}`, "success", `{"answers":{"0":"Both"}}`)), Want: `tool_call {"questions":[{"question":"Which?"}]} ok | reply Which? → Both`},
		"a subagent's report":      {File: jsonLines(toolCall("1", "invoke_agent", `{}`, "success", "Found it.")), Want: "tool_call {} ok | sub message Found it."},
		"an error":                 {File: jsonLines(`{"id":"1","type":"error","content":"quota"}`), Want: "error quota"},
	})
}

func TestRecordings(t *testing.T) {
	got := harnesstest.Read(t, Transcripts(), "testdata/transcript.jsonl")
	commands := got.EventsOfKind(event.Command)
	if outline := fmt.Sprint(harnesstest.Outline(append(commands, got.EventsOfKind(event.Plan)...))); commands[0].Output != "out\nerr" || len(got.EventsOfKind(event.Prompt)) != 8 ||
		outline != "[command touch made.txt; echo out; echo err >&2; exit 3 failed 3 command rm made.txt not_run plan [{Write tests pending}]]" {
		t.Errorf("read %s and %d prompts; output %q", outline, len(got.EventsOfKind(event.Prompt)), commands[0].Output)
	}
	got = harnesstest.Read(t, Transcripts(), "testdata/transcript-compacted.jsonl")
	if prompts, replies, compactions := got.EventsOfKind(event.Prompt), got.EventsOfKind(event.Message), got.EventsOfKind(event.Compaction); len(prompts) != 5 || len(replies) != 5 || len(compactions) != 1 {
		t.Errorf("read %q", harnesstest.Outline(got.Events))
	}
}

func TestSessions(t *testing.T) {
	home, hash := t.TempDir(), fmt.Sprintf(`"%x"`, sha256.Sum256([]byte("/app")))
	save := func(name, content string) string {
		return harnesstest.WriteFile(t, home, ".gemini/tmp/app/chats/"+name, strings.Replace(content, `"h"`, hash, 1))
	}
	path := save("session-1-12345678.jsonl", jsonLines(user("1", "a"), assistant("2", "b"), `{"$set":{"summary":"Named"}}`))
	save("session-2-12345678.jsonl", jsonLines(user("1", "<session_context>x</session_context>")))
	env := func(name string) string { return map[string]string{"GEMINI_CLI_HOME": home}[name] }
	if sessions, _ := Transcripts().Sessions(t.Context(), env, "/app"); len(sessions) != 1 || sessions[0].Dir != "/app" {
		t.Errorf("by the hash alone: %+v", sessions)
	}
	want := harness.Session{Harness: "gemini", ID: "12345678-aaaa", Path: path, Dir: "/app", Title: "Named", Model: "pro"}
	harnesstest.WriteFile(t, home, ".gemini/projects.json", `{"projects":{"/other":"other","/app":"app"}}`)
	harnesstest.CheckOnlySession(t, Transcripts(), home, want)
	harnesstest.WriteFile(t, home, ".gemini/projects.json", `{}`)
	harnesstest.WriteFile(t, home, ".gemini/tmp/app/.project_root", "/app\n")
	harnesstest.CheckOnlySession(t, Transcripts(), home, want)
}
