package pi

import (
	"cmp"
	"strconv"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxInput and maxOutput limit the bytes of a call's input and output in an event.
	maxInput  = 4 << 10
	maxOutput = 64 << 10
)

// callEvent returns a tool call as an event without an outcome.
func callEvent(call part, dir string) event.Event {
	switch call.Name {
	case "bash", "powershell":
		return event.Event{Kind: event.Command, ID: call.ID, Text: jsonl.As[input](call.Arguments).Command}
	case "edit", "write":
		// Oh My Pi calls other tools by writing to addresses such as xd://NAME.
		if path := jsonl.As[input](call.Arguments).Path; path != "" && !strings.Contains(path, "://") {
			return event.Event{Kind: event.Edit, ID: call.ID, Path: harness.ResolvePath(dir, strings.TrimPrefix(path, "@"))}
		}
	}
	return event.Event{Kind: event.ToolCall, ID: call.ID, Tool: call.Name, Text: text.CutMiddle(string(call.Arguments), maxInput)}
}

type input struct {
	Command string `json:"command"`
	Path    string `json:"path"`
}

// details is what Oh My Pi adds to a result.
type details struct {
	editedFile
	Files    []editedFile `json:"perFileResults"`
	ExitCode *int         `json:"exitCode"`
	Async    struct {
		State string `json:"state"`
	} `json:"async"`
	Phases []struct {
		Tasks []struct {
			Content string           `json:"content"`
			Status  event.TodoStatus `json:"status"`
		} `json:"tasks"`
	} `json:"phases"`
}

type editedFile struct {
	Path    string `json:"path"`
	IsError bool   `json:"isError"`
}

// resultEvents returns the events for a finished call.
func resultEvents(call event.Event, result *message, dir string) []event.Event {
	output, d := result.Content.text(), jsonl.As[details](result.Details)
	call.Output, call.Outcome = text.CutMiddle(output, maxOutput), event.OK
	if result.IsError {
		call.Outcome = event.Failed
	}
	last := strings.TrimSpace(output[strings.LastIndexByte(strings.TrimRight(output, "\n"), '\n')+1:])
	number, exited := strings.CutPrefix(last, "Command exited with code ")
	switch code, err := strconv.Atoi(number); {
	case call.Kind == event.Command && d.ExitCode != nil && *d.ExitCode != 0:
		call.Outcome, call.ExitCode = event.Failed, d.ExitCode
	case call.Kind == event.Command && result.IsError && exited && err == nil:
		call.ExitCode, call.Output = &code, strings.TrimRight(strings.TrimSuffix(call.Output, last), "\n")
	case result.IsError && (strings.Trim(last, "[]") == "Command aborted" || strings.HasPrefix(output, "[Command cancelled]")):
		call.Outcome = event.Unknown
	case result.IsError && wasRefused(output):
		call.Outcome = event.NotRun
	case call.Kind == event.Command && d.Async.State == "running":
		call.Outcome = event.Unknown
	case call.Kind == event.Command && !result.IsError:
		call.ExitCode = new(0)
	case call.Tool == "edit" && (d.Path != "" || d.Files != nil):
		return d.edits(dir)
	case strings.HasPrefix(call.Tool, "todo") && !result.IsError && d.Phases != nil:
		return []event.Event{call, {Kind: event.Plan, Todos: d.todos()}}
	}
	return []event.Event{call}
}

// wasRefused reports whether an error says that its call was refused or cancelled.
func wasRefused(output string) bool {
	for _, start := range []string{refusalPrefix, "Tool call rejected", "Skipped due to", "Operation aborted", "Validation failed for tool"} {
		if strings.HasPrefix(output, start) {
			return true
		}
	}
	return strings.HasPrefix(output, "Tool ") && strings.HasSuffix(output, " not found")
}

// edits returns one event per file for an edit whose arguments are a patch.
func (d details) edits(dir string) (events []event.Event) {
	if d.Files == nil {
		d.Files = []editedFile{d.editedFile}
	}
	for _, file := range d.Files {
		e := event.Event{Kind: event.Edit, Path: harness.ResolvePath(dir, file.Path), Outcome: event.OK}
		if file.IsError {
			e.Outcome = event.Failed
		}
		events = append(events, e)
	}
	return events
}

func (d details) todos() (todos []event.Todo) {
	for _, phase := range d.Phases {
		for _, task := range phase.Tasks {
			if task.Status == "blocked" {
				task.Status = event.Pending
			}
			if task.Status != "abandoned" {
				todos = append(todos, event.Todo{Text: task.Content, Status: cmp.Or(task.Status, event.Pending)})
			}
		}
	}
	return todos
}
