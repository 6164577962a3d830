package copilot

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

func line(kind, data string) string {
	return fmt.Sprintf(`{"type":%q,"data":{%s},"timestamp":"2026-01-02T03:04:05Z"}`+"\n", kind, data)
}

func session(lines ...string) string {
	return line("session.start", `"sessionId":"s","context":{"cwd":"/app"}`) + strings.Join(lines, "")
}

func toolStart(tool, arguments string) string {
	return line("tool.execution_start", fmt.Sprintf(`"toolCallId":"c","toolName":%q,"arguments":%s`, tool, arguments))
}

func toolCall(tool, arguments, output string) string {
	return toolStart(tool, arguments) + line("tool.execution_complete", fmt.Sprintf(`"toolCallId":"c","success":true,"result":{"content":%q}`, output))
}

func TestRead(t *testing.T) {
	const build = `{"command":"make"}`
	prompt := line("user.message", `"content":"a","transformedContent":"<now/> a"`)
	harnesstest.CheckSamples(t, Transcripts(), "events.jsonl", map[string]harnesstest.Sample{
		"generated prompts":    {File: session(prompt, line("user.message", `"content":"b","source":"skill-x"`), line("user.message", `"content":"c","isAutopilotContinuation":true`)), Want: "prompt a"},
		"a final answer":       {File: session(toolCall("task_complete", `{"summary":"b"}`, "b"), line("session.task_complete", `"summary":"b"`)), Want: "message b"},
		"a final answer alone": {File: session(prompt, line("session.task_complete", `"summary":"b"`)), Want: "prompt a | message b"},
		"a crash":              {File: session(prompt, line("session.shutdown", `"shutdownType":"error","errorReason":"b"`)), Want: "prompt a | error b"},
		"a wrapped prompt":     {File: session(line("user.message", `"content":"<current_datetime>1</current_datetime>\n[[PLAN]] a\n<reminder>x</reminder>"`)), Want: "prompt a"},
		"an added note":        {File: session(line("user.message", `"content":"a\n\n<system-reminder>\nx\n</system-reminder>"`)), Want: "prompt a"},
		"a truncated start":    {File: `{"type":"session.st` + "\n" + prompt, Want: "prompt a", Skipped: 1},
		"an old exit code":     {File: session(toolCall("bash", build, "<a>\n<exited with exit code 2>")), Want: "command make failed 2"},
		"no exit code":         {File: session(toolCall("bash", build, "<html>")), Want: "command make unknown"},
		"never read again":     {File: session(toolCall("bash", build, "<command with shellId: 3 is still running after 30 seconds>")), Want: "command make unknown"},
		"an abort":             {File: session(toolStart("bash", build), line("abort", ""), prompt), Want: "command make unknown | prompt a"},
		"an old patch":         {File: session(toolCall("apply_patch", `"*** Begin Patch\n*** Add File: a\n+x\n*** Update File: /b\n"`, "")), Want: "edit /app/a ok | edit /b ok"},
		"an old editor":        {File: session(toolCall("str_replace_editor", `{"command":"create","path":"a"}`, ""), toolCall("str_replace_editor", `{"command":"view"}`, "")), Want: `edit /app/a ok | tool_call {"command":"view"} ok`},
		"old todos":            {File: session(toolCall("update_todo", `{"todos":"# List\n- [x] a\n- [ ] b"}`, "")), Want: "plan [{a completed} {b pending}]"},
		"an answer":            {File: session(toolCall("ask_user", `{"question":"Which?"}`, "User selected: Both")), Want: `tool_call {"question":"Which?"} ok | reply Which? → Both`},
		"refusal feedback":     {File: session(line("permission.completed", `"result":{"feedback":"Use make"}`)), Want: "reply Use make"},
		"compactions":          {File: session(line("session.compaction_complete", `"success":false`), line("session.compaction_complete", `"success":true,"trigger":"manual"`)), Want: "compaction manual"},
		"errors stay in order": {File: session(line("session.error", `"message":"x"`), prompt, line("session.error", `"message":"y"`)), Want: "error x | prompt a | error y"},
	})
}

func TestRecordings(t *testing.T) {
	const file = "/home/dev/project/a.txt"
	for name, want := range map[string]string{
		"transcript":           "command touch made.txt; echo out; echo err >&2; exit 3 failed 3 | command rm made.txt not_run",
		"transcript-compacted": "command sleep 3 ok 0 | compaction Mock summary. auto",
		"tools": "edit " + file + " ok | edit " + file + " ok | edit " + file + " failed | command env | grep -i session ok 0 | " +
			"command sleep 1; echo late; exit 4 failed 4 | sub message ok",
	} {
		got := harnesstest.Read(t, Transcripts(), "testdata/"+name+".jsonl")
		if prompts := got.EventsOfKind(event.Prompt); name == "tools" && len(prompts) != 1 {
			t.Errorf("a subagent's prompt was taken for the person's: %+v", prompts)
		}
		got.Events = slices.DeleteFunc(got.Events, func(e event.Event) bool {
			return e.Kind == event.Prompt || e.Kind == event.Message && !e.Subagent || e.Kind == event.ToolCall
		})
		harnesstest.CheckTranscript(t, got, harnesstest.Sample{Want: want})
	}
}

func TestOtherFilesInTheSessionFolder(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, ".copilot", "session-state", "s")
	path := harnesstest.WriteFile(t, dir, "events.jsonl", session(line("assistant.message", `"model":"m"`), line("session.error", `"message":"quota"`)))
	harnesstest.WriteFile(t, dir, "workspace.yaml", "id: s\nname: 'Named'\n")
	harnesstest.WriteFile(t, dir, "plan.md", "Go")
	db, err := sql.Open("sqlite", filepath.Join(dir, "session.db"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.ExecContext(t.Context(), `CREATE TABLE todos (title, status); INSERT INTO todos VALUES ('a', 'done'), ('b', 'blocked')`)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	harnesstest.CheckOnlySession(t, Transcripts(), home, harness.Session{Harness: "copilot", ID: "s", Path: path, Dir: "/app", Title: "Named", Model: "m"})
	harnesstest.CheckTranscript(t, harnesstest.Read(t, Transcripts(), path), harnesstest.Sample{Want: "plan Go | plan [{a completed} {b pending}] | error quota"})
}

func TestClosingErrorIsReadUnderAnyFileName(t *testing.T) {
	harnesstest.CheckSamples(t, Transcripts(), "copy.jsonl", map[string]harnesstest.Sample{"a limit": {File: session(line("session.error", `"message":"429"`)), Want: "error 429"}})
}

func TestSessionBelongsToItsLastFolder(t *testing.T) {
	home := t.TempDir()
	harnesstest.WriteFile(t, home, ".copilot/session-state/s/events.jsonl", session(line("user.message", `"content":"a"`), line("session.context_changed", `"cwd":"/new"`)))
	for _, dir := range []string{"/app", "/new"} {
		found, err := Transcripts().Sessions(t.Context(), func(name string) string { return map[string]string{"HOME": home}[name] }, dir)
		if err != nil || len(found) != 1 || found[0].Dir != "/new" {
			t.Errorf("in %s: listed %+v: %v", dir, found, err)
		}
	}
}
