package grok

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

func line(kind, fields string) string {
	return fmt.Sprintf(`{"timestamp":1767323045,"params":{"sessionId":"s","update":{"sessionUpdate":%q,%s}}}`+"\n", kind, fields)
}

func userChunk(index int, text string) string {
	return line("user_message_chunk", fmt.Sprintf(`"content":{"text":%q},"_meta":{"modelId":"m","promptIndex":%d}`, text, index))
}

func agentChunk(text string) string {
	return line("agent_message_chunk", fmt.Sprintf(`"content":{"text":%q}`, text))
}

func rewind(index int) string {
	return line("rewind_marker", fmt.Sprint(`"target_prompt_index":`, index))
}

func failedCommand() string {
	return line("tool_call", `"toolCallId":"c","kind":"execute","status":"completed","rawInput":{"command":"make"},"rawOutput":{"exit_code":2}`)
}

func TestRead(t *testing.T) {
	goal := line("goal_updated", `"objective":"a"`)
	builtIn := func(command string) string {
		return line("user_message_chunk", fmt.Sprintf(`"content":{"text":%q},"_meta":{"hostTurn":true}`, command))
	}
	refusedEdit := line("tool_call", `"toolCallId":"c","kind":"edit","locations":[{"path":"a"}],"status":"failed","content":[{"content":{"text":"User rejected the execution"}}]`)
	harnesstest.CheckSamples(t, transcripts(), "%2Fapp/s/updates.jsonl", map[string]harnesstest.Sample{
		"chunks":              {File: userChunk(0, "a") + userChunk(0, "b") + userChunk(1, "c") + agentChunk("d") + agentChunk("e"), Want: "prompt ab | prompt c | message de"},
		"a rewind":            {File: userChunk(0, "a") + agentChunk("b") + userChunk(1, "x") + failedCommand() + agentChunk("y") + rewind(1) + userChunk(1, "c"), Want: "prompt a | message b | command make failed 2 | prompt c"},
		"nested rewinds":      {File: userChunk(0, "x") + userChunk(1, "y") + rewind(1) + userChunk(1, "z") + rewind(0), Want: ""},
		"generated prompts":   {File: line("user_message_chunk", `"content":{"text":"! ls","_meta":{"bash_command":"ls"}}`) + userChunk(0, "<system-reminder>x</system-reminder>") + userChunk(1, "a"), Want: "prompt a"},
		"a goal":              {File: goal + goal + builtIn("/goal a") + builtIn("/goal pause") + builtIn("/compact now"), Want: "prompt /goal a"},
		"a goal, typed first": {File: builtIn("/goal a") + goal, Want: "prompt /goal a"},
		"a refused edit":      {File: refusedEdit, Want: "edit /app/a not_run"},
		"a truncated line":    {File: `{"timestamp":17` + userChunk(0, "a"), Want: "prompt a", Skipped: 1},
	})
}

func TestRecordings(t *testing.T) {
	const file = "/home/dev/project/a.txt"
	for name, want := range map[string]string{
		"transcript":           "command touch made.txt; echo out; echo err >&2; exit 3 failed 3 | plan [{Write tests pending}] | command rm made.txt not_run",
		"transcript-compacted": "compaction auto",
		"tools": "edit " + file + " ok | edit " + file + " ok | command env | grep -i session ok 0 | sub message ok | compaction manual | " +
			"error API error (status 400 Bad Request): invalid_request_error: scripted failure",
	} {
		path := harnesstest.WriteFile(t, t.TempDir(), "%2Fhome%2Fdev%2Fproject/s/updates.jsonl", harnesstest.Fixture(t, name+".jsonl"))
		got := harnesstest.Read(t, transcripts(), path)
		if prompts := got.EventsOfKind(event.Prompt); name == "tools" && len(prompts) != 2 {
			t.Errorf("/compact was taken for a prompt: %+v", prompts)
		}
		got.Events = slices.DeleteFunc(got.Events, func(e event.Event) bool {
			return e.Kind == event.Prompt || e.Kind == event.Message && !e.Subagent || e.Kind == event.ToolCall
		})
		harnesstest.CheckTranscript(t, got, harnesstest.Sample{Want: want})
	}
}

func TestSessionsAndSubagents(t *testing.T) {
	home := t.TempDir()
	save := func(name, content string) string {
		return harnesstest.WriteFile(t, home, ".grok/sessions/cut/"+name, content)
	}
	finished := line("subagent_finished", `"child_session_id":"t","output":"Done."`)
	path := save("s/updates.jsonl", userChunk(0, "a")+line("tool_call", `"toolCallId":"c"`)+finished)
	save("s/summary.json", `{"info":{"id":"s","cwd":"/app"},"generated_title":"Named"}`)
	save("t/updates.jsonl", strings.ReplaceAll(userChunk(0, "b")+failedCommand()+finished, `"s"`, `"t"`))
	save("t/summary.json", `{"info":{"id":"t","cwd":"/app"},"session_kind":"subagent"}`)
	harnesstest.CheckOnlySession(t, transcripts(), home, harness.Session{Harness: "grok", ID: "s", Path: path, Dir: "/app", Title: "Named", Model: "m"})
	harnesstest.CheckTranscript(t, harnesstest.Read(t, transcripts(), path), harnesstest.Sample{Want: "prompt a | sub command make failed 2 | sub message Done. | tool_call unknown"})
}
