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

// Version 7 UUIDs, in the order of their making.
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

func line(kind, payload string) string {
	return `{"timestamp":"2026-01-02T03:04:05.000Z","type":"` + kind + `","payload":{` + payload + "}}\n"
}

func meta(id, more string) string   { return line("session_meta", `"id":"`+id+`","cwd":"/p"`+more) }
func told(kind, more string) string { return line("event_msg", `"type":"`+kind+`"`+more) }
func done(kind, more string) string {
	return told("item_completed", `,"item":{"type":"`+kind+`"`+more+"}")
}
func user(text string) string  { return told("user_message", `,"message":`+quote(text)) }
func agent(text string) string { return told("agent_message", `,"message":`+quote(text)) }

func blocks(texts ...string) string {
	var all []string
	for _, text := range texts {
		all = append(all, `{"type":"input_text","text":`+quote(text)+"}")
	}
	return "[" + strings.Join(all, ",") + "]"
}

func heard(role string, texts ...string) string {
	return line("response_item", `"type":"message","role":"`+role+`","content":`+blocks(texts...))
}

func calling(id, tool, input string) string {
	return line("response_item", `"type":"function_call","call_id":"`+id+`","name":"`+tool+`","arguments":`+quote(input))
}

func output(id string, texts ...string) string {
	return line("response_item", `"type":"function_call_output","call_id":"`+id+`","output":`+blocks(texts...))
}

func ran(id, command string, code int) string {
	return done("CommandExecution", fmt.Sprintf(`,"id":%q,"command":["/bin/bash","-lc",%q],"status":"completed","exit_code":%d`, id, command, code))
}

func store(t testing.TB, home, name, content string) string {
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

func rollout(id string) string {
	return "sessions/2026/01/02/rollout-2026-01-02T03-04-05-" + id + ".jsonl"
}

// outline spells events on one line.
func outline(events []event.Event) string {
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
