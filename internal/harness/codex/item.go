package codex

import (
	"cmp"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// An item is one step of a turn, as the app-server reports it.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Status string `json:"status"`

	Text    string    `json:"text"`
	Phase   string    `json:"phase"`
	Summary jsonl.Raw `json:"summary"`
	Content jsonl.Raw `json:"content"`

	Command  string `json:"command"`
	Output   string `json:"aggregatedOutput"`
	ExitCode *int   `json:"exitCode"`

	Changes []struct {
		Path string `json:"path"`
		Diff string `json:"diff"`
		Kind struct {
			Type     string `json:"type"`
			MovePath string `json:"move_path"`
		} `json:"kind"`
	} `json:"changes"`

	Server    string    `json:"server"`
	Tool      string    `json:"tool"`
	Arguments jsonl.Raw `json:"arguments"`
	Result    jsonl.Raw `json:"result"`
	Error     jsonl.Raw `json:"error"`
	Prompt    string    `json:"prompt"`
	Query     string    `json:"query"`
	Path      string    `json:"path"`
	Kind      string    `json:"kind"`
	AgentPath string    `json:"agentPath"`

	thread string // set while the item is open
}

// events returns the item's events. A prompt or an unknown type has none.
func (it item) events() []event.Event {
	tool := func(name, input string) []event.Event {
		return []event.Event{{
			Kind: event.ToolCall, ID: it.ID, Tool: name, Text: input,
			Output: cmp.Or(textOf(it.Error), textOf(it.Result)), Outcome: it.outcome(),
		}}
	}
	switch it.Type {
	case "agentMessage":
		return textEvents(event.Message, it.Text)
	case "plan":
		return textEvents(event.Plan, it.Text)
	case "reasoning":
		return textEvents(event.Reasoning, cmp.Or(textOf(it.Summary), textOf(it.Content)))
	case "commandExecution":
		e := event.Event{Kind: event.Command, ID: it.ID, Text: unwrapShell(it.Command), Output: it.Output}
		e.Outcome, e.ExitCode = commandOutcome(it.Status, it.ExitCode)
		return []event.Event{e}
	case "fileChange":
		var edits []event.Event
		for _, c := range it.Changes {
			edits = append(edits, fileChange{Path: c.Path, Type: c.Kind.Type, MovePath: c.Kind.MovePath, Diff: c.Diff, Content: c.Diff}.events(it.outcome())...)
		}
		return edits
	case "mcpToolCall":
		return tool(mcpName(it.Server, it.Tool), string(it.Arguments))
	case "dynamicToolCall", "collabAgentToolCall":
		return tool(it.Tool, cmp.Or(it.Prompt, string(it.Arguments)))
	case "subAgentActivity":
		return tool("subagent", it.AgentPath+" "+it.Kind)
	case "webSearch":
		return tool("web_search", it.Query)
	case "imageView":
		return tool("view_image", it.Path)
	case "contextCompaction": // automatic, unless the stream knows that the user asked for it
		return []event.Event{{Kind: event.Compaction, Trigger: event.Auto}}
	}
	return nil
}

func (it item) outcome() event.Outcome {
	if it.refused() {
		return event.NotRun
	}
	return outcomeOf(cmp.Or(it.Status, "completed"))
}

func (it item) refused() bool {
	return it.Status == "declined" || it.Type == "mcpToolCall" && isMCPRefusal(textOf(it.Error))
}

// request returns the permission request for the item.
func (it item) request() event.Request {
	switch it.Type {
	case "commandExecution":
		return event.Request{Kind: event.RunCommand, Text: unwrapShell(it.Command)}
	case "mcpToolCall":
		return event.Request{Kind: event.UseTool, Tool: mcpName(it.Server, it.Tool), Text: string(it.Arguments)}
	}
	var paths, diffs []string
	for _, edit := range it.events() {
		paths, diffs = append(paths, edit.Path), append(diffs, edit.Diff)
	}
	return event.Request{Kind: event.EditFile, Text: strings.Join(paths, ", "), Detail: strings.Join(diffs, "\n")}
}
