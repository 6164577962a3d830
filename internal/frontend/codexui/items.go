package codexui

import (
	"cmp"
	"errors"
	"strings"

	"handoff/internal/chat"
	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// input is what the person sent.
type input []jsonl.Raw

type inputPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
	Path string `json:"path"`
}

// text returns the input as a prompt. A file, an image or a skill is replaced by its path.
func (in input) text() string {
	var parts []string
	for _, raw := range in {
		part := jsonl.As[inputPart](raw)
		if part.Type != "text" {
			part.Text = "Attached: " + part.Path
		}
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n\n")
}

func (in input) check() error {
	for _, raw := range in {
		if part := jsonl.As[inputPart](raw); part.Type != "text" && part.Path == "" {
			return errors.New("a backend takes only text and files\nSave the attachment, and name its path.")
		}
	}
	return nil
}

// item converts an event to an item of a thread. It returns nil if the event has no item.
func item(e event.Event, cwd string) object {
	it := object{"id": e.ID}
	switch e.Kind {
	case event.Prompt:
		it["type"], it["content"] = "userMessage", []object{{"type": "text", "text": text.EscapeControls(e.Text)}}
	case event.Message:
		it["type"], it["text"] = "agentMessage", text.EscapeControls(e.Text)
	case chat.Notice: // in any other phase, Codex hides it when the turn ends
		it["type"], it["text"], it["phase"] = "agentMessage", "**handoff:** "+text.EscapeControls(e.Text), "final_answer"
	case event.Reasoning:
		it["type"], it["summary"] = "reasoning", []string{text.EscapeControls(e.Text)}
	case event.Command:
		it["type"], it["command"], it["cwd"], it["status"] = "commandExecution", shellCommand(e.Text), cwd, statusOf(e)
		it["commandActions"] = []object{{"type": "unknown", "command": text.EscapeControls(e.Text)}}
		if !e.Partial {
			it["aggregatedOutput"], it["exitCode"] = text.EscapeControls(e.Output), e.ExitCode
		}
	case event.Edit:
		it["type"], it["status"], it["changes"] = "fileChange", statusOf(e), []object{fileChange(e)}
	case event.ToolCall:
		toolCall(it, e)
	case event.Compaction:
		it["type"] = "contextCompaction"
	case event.Plan:
		if e.Text == "" {
			return nil
		}
		it["type"], it["text"] = "plan", text.EscapeControls(e.Text)
	default:
		return nil
	}
	return it
}

// shellCommand wraps a shell line in `sh -c`, as Codex does. Its interfaces show only the
// line inside.
func shellCommand(line string) string { return "sh -c " + text.ShellQuote(text.EscapeControls(line)) }

func statusOf(e event.Event) string {
	switch {
	case e.Partial:
		return "inProgress"
	case e.Outcome == event.OK:
		return "completed"
	case e.Outcome == event.NotRun:
		return "declined"
	}
	return "failed"
}

// fileChange describes a new file by its content, and a changed file by its hunks.
func fileChange(e event.Event) object {
	change := object{"path": text.EscapeControls(e.Path), "kind": object{"type": "update"}, "diff": text.EscapeControls(e.Diff)}
	header, added, _ := strings.Cut(text.EscapeControls(e.Diff), "\n")
	if strings.HasPrefix(header, "@@ -0,0 ") {
		change["kind"], change["diff"] = object{"type": "add"}, strings.TrimPrefix(strings.ReplaceAll("\n"+added, "\n+", "\n"), "\n")
	}
	return change
}

// toolCall shows a harness's own tool as a tool of an MCP server, because that is the only
// kind of item in which a tool can have any name.
func toolCall(it object, e event.Event) {
	server, tool, ok := strings.Cut(strings.TrimPrefix(text.EscapeControls(e.Tool), "mcp__"), "__")
	if !ok {
		server, tool = "agent", server
	}
	it["type"], it["server"], it["tool"], it["status"], it["arguments"] = "mcpToolCall", server, tool, statusOf(e), text.EscapeControls(e.Text)
	if arguments := jsonl.As[object](jsonl.Raw(e.Text)); arguments != nil {
		it["arguments"] = arguments
	}
	if e.Outcome == event.OK {
		it["result"] = object{"content": []object{{"type": "text", "text": text.EscapeControls(e.Output)}}}
	} else if !e.Partial {
		it["status"], it["error"] = "failed", object{"message": cmp.Or(text.EscapeControls(e.Output), "no result")}
	}
}

func steps(todos []event.Todo) (plan []object) {
	for _, todo := range todos {
		status := cmp.Or(map[event.TodoStatus]string{event.InProgress: "inProgress", event.Completed: "completed"}[todo.Status], "pending")
		plan = append(plan, object{"step": text.EscapeControls(todo.Text), "status": status})
	}
	return plan
}

// tokens converts usage to Codex's form, in which the input includes cached tokens.
func tokens(t event.Tokens) object {
	input := t.Input + t.CacheRead + t.CacheWrite
	return object{"totalTokens": input + t.Output, "inputTokens": input, "cachedInputTokens": t.CacheRead,
		"cacheWriteInputTokens": t.CacheWrite, "outputTokens": t.Output, "reasoningOutputTokens": t.Reasoning}
}
