package acpserver

import (
	"cmp"
	"strings"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// A view shows turns in a session.
type view struct {
	*server
	session      string
	afterMessage bool // whether the last update ended a message; the next message then starts with a blank line
}

// Show implements chat.Viewer.
func (v *view) Show(e event.Event) {
	switch e.Kind {
	case event.Prompt:
		v.chunk("user_message_chunk", e.ID, e.Text)
	case event.Message:
		if e.Partial {
			v.messageChunk(e.ID, e.Text)
		}
		v.afterMessage = !e.Partial
	case event.Reasoning:
		if e.Partial {
			v.chunk("agent_thought_chunk", e.ID, e.Text)
		}
	case chat.Notice:
		v.messageChunk(e.ID, "**handoff:** "+e.Text)
		v.afterMessage = true
	case event.Compaction:
		v.Show(event.Event{Kind: chat.Notice, ID: e.ID, Text: "The session was compacted."})
	case event.Plan:
		v.plan(e)
	case event.Command, event.Edit, event.ToolCall:
		kind := "tool_call_update"
		v.afterMessage = false
		if e.Partial {
			kind = "tool_call"
		}
		v.update(v.session, kind, toolCall(e))
	}
}

func (v *view) messageChunk(id, content string) {
	if v.afterMessage {
		content = "\n\n" + content
	}
	v.chunk("agent_message_chunk", id, content)
}

func (v *view) chunk(kind, id, content string) {
	chunk := object{"content": object{"type": "text", "text": text.EscapeControls(content)}}
	v.afterMessage = false
	if id != "" {
		chunk["messageId"] = id
	}
	v.update(v.session, kind, chunk)
}

func (v *view) plan(e event.Event) {
	if e.Text != "" {
		v.messageChunk(e.ID, e.Text)
		v.afterMessage = true
		return
	}
	var entries []object
	for _, todo := range e.Todos {
		if todo.Status != event.InProgress && todo.Status != event.Completed {
			todo.Status = event.Pending
		}
		entries = append(entries, object{"content": text.EscapeControls(todo.Text), "status": todo.Status, "priority": "medium"})
	}
	v.update(v.session, "plan", object{"entries": entries})
}

func toolCall(e event.Event) object {
	call := object{"toolCallId": e.ID, "status": "failed"}
	if e.Partial {
		call["status"] = "in_progress"
	} else if e.Outcome == event.OK {
		call["status"] = "completed"
	}
	var content []object
	switch e.Kind {
	case event.Command:
		call["kind"], call["title"], call["rawInput"] = "execute", text.EscapeControls(e.Text), object{"command": e.Text}
		if e.ExitCode != nil {
			call["rawOutput"] = object{"exit_code": e.ExitCode}
		}
	case event.Edit:
		call["kind"], call["title"], call["locations"] = "edit", "Edit "+text.EscapeControls(e.Path), []object{{"path": e.Path}}
		content = diffs(e.Path, e.Diff)
	default:
		call["kind"], call["title"] = "other", text.Line(e.Tool+" "+e.Text, 120)
		if input := jsonl.As[object](jsonl.Raw(e.Text)); input != nil {
			call["rawInput"] = input
		}
	}
	if e.Outcome == event.NotRun {
		e.Output = cmp.Or(e.Output, "Not run.")
	}
	if e.Output != "" {
		content = append(content, fenced(e.Output))
	}
	call["content"] = content
	return call
}

func fenced(s string) object {
	return object{"type": "content", "content": object{"type": "text", "text": text.Fence(text.EscapeControls(s))}}
}

// diffs converts each of a file's hunks to its old and new text.
func diffs(path, hunks string) (content []object) {
	for _, hunk := range strings.Split("\n"+hunks, "\n@@")[1:] {
		header, body, _ := strings.Cut(hunk, "\n")
		var before, after strings.Builder
		for line := range strings.Lines(strings.TrimSuffix(body, "\n") + "\n") {
			if line[0] == ' ' || line[0] == '-' {
				before.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				after.WriteString(line[1:])
			}
		}
		diff := object{"type": "diff", "path": path, "newText": after.String()}
		if !strings.HasPrefix(header, " -0,0 ") {
			diff["oldText"] = before.String()
		}
		content = append(content, diff)
	}
	return content
}
