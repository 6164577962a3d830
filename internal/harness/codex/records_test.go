package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// Version 7 UUIDs, oldest first.
const (
	parentID = "019a0000-0000-7000-8000-000000000000"
	oldTurn  = "019a0001-0000-7000-8000-000000000000"
	ownID    = "019a0002-0000-7000-8000-000000000000"
	newTurn  = "019a0003-0000-7000-8000-000000000000"
)

func quote(s string) string {
	encoded, _ := jsonl.Encode(s)
	return strings.TrimSpace(string(encoded))
}

func recordLine(kind, payload string) string {
	return `{"timestamp":"2026-01-02T03:04:05.000Z","type":"` + kind + `","payload":{` + payload + "}}\n"
}

func metaLine(id, more string) string {
	return recordLine("session_meta", `"id":"`+id+`","cwd":"/p"`+more)
}
func uiEvent(kind, more string) string { return recordLine("event_msg", `"type":"`+kind+`"`+more) }
func completedItem(kind, more string) string {
	return uiEvent("item_completed", `,"item":{"type":"`+kind+`"`+more+"}")
}
func uiPrompt(text string) string { return uiEvent("user_message", `,"message":`+quote(text)) }
func uiReply(text string) string  { return uiEvent("agent_message", `,"message":`+quote(text)) }

func blocks(texts ...string) string {
	var all []string
	for _, text := range texts {
		all = append(all, `{"type":"input_text","text":`+quote(text)+"}")
	}
	return "[" + strings.Join(all, ",") + "]"
}

func modelMessage(role string, texts ...string) string {
	return recordLine("response_item", `"type":"message","role":"`+role+`","content":`+blocks(texts...))
}

func callLine(id, tool, input string) string {
	return recordLine("response_item", `"type":"function_call","call_id":"`+id+`","name":"`+tool+`","arguments":`+quote(input))
}

func outputLine(id string, texts ...string) string {
	return recordLine("response_item", `"type":"function_call_output","call_id":"`+id+`","output":`+blocks(texts...))
}

func commandItem(id, command string, code int) string {
	return completedItem("CommandExecution", fmt.Sprintf(`,"id":%q,"command":["/bin/bash","-lc",%q],"status":"completed","exit_code":%d`, id, command, code))
}

func writeFile(t testing.TB, home, name, content string) string {
	t.Helper()
	path := filepath.Join(home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rolloutPath(id string) string {
	return "sessions/2026/01/02/rollout-2026-01-02T03-04-05-" + id + ".jsonl"
}

// describeEvents formats events on one line.
func describeEvents(events []event.Event) string {
	var all []string
	for _, e := range events {
		words := []string{string(e.Kind), e.Tool, e.Text, e.Path, string(e.Outcome), string(e.Trigger)}
		if e.Kind == event.ToolCall {
			words = words[:2]
		}
		if e.Subagent {
			words[0] = "subagent"
		}
		if e.ExitCode != nil {
			words = append(words, fmt.Sprint(*e.ExitCode))
		}
		for _, todo := range e.Todos {
			words = append(words, todo.Text+"="+string(todo.Status))
		}
		all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(all, " | ")
}
