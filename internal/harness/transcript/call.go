package transcript

import (
	"cmp"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

const (
	// maxInput and maxOutput limit the bytes of a call's input and output in an event.
	maxInput  = 4 << 10
	maxOutput = 64 << 10
	// maxPendingCalls limits the number of calls that are waiting for a result.
	maxPendingCalls = 256
)

// A Call is one use of a tool.
type Call struct {
	event.Event // the event to emit, without its outcome
	Name        string
	Input       jsonl.Raw
	rewound     bool
}

// NewCall returns a generic tool call. SetCommand and SetEdit make it more specific.
func NewCall(name string, input jsonl.Raw) *Call {
	c := &Call{Name: name, Input: input}
	c.Kind, c.Tool, c.Text = event.ToolCall, name, text.CutMiddle(string(input), maxInput)
	return c
}

// SetCommand makes c a shell command.
func (c *Call) SetCommand(line string) { c.Kind, c.Tool, c.Text = event.Command, "", line }

// SetEdit makes c an edit of a file.
func (c *Call) SetEdit(path string) { c.Kind, c.Tool, c.Text, c.Path = event.Edit, "", "", path }

// EmitResult emits a finished call. If a command has an exit code, the code overrides
// outcome, because most harnesses report success for every command that ran. For a
// successful edit, output is the diff.
func (em *Emitter) EmitResult(c *Call, outcome event.Outcome, output string) {
	e := c.Event
	e.Outcome = outcome
	switch {
	case outcome == event.NotRun || e.Kind != event.Command:
		e.ExitCode = nil
	case e.ExitCode != nil && *e.ExitCode != 0:
		e.Outcome = event.Failed
	case e.ExitCode != nil:
		e.Outcome = event.OK
	}
	if e.Kind != event.Edit || outcome != event.OK {
		e.Output = text.CutMiddle(output, maxOutput)
	} else if _, hunks, ok := strings.Cut("\n"+output, "\n@@"); ok {
		e.Diff = text.CutMiddle("@@"+hunks, maxOutput)
	}
	em.Emit(e)
}

// EmitTodos emits the todo list in input, the arguments of a tool that replaces the whole list.
func (em *Emitter) EmitTodos(input jsonl.Raw) {
	e := event.Event{Kind: event.Plan}
	for _, todo := range jsonl.As[struct {
		Todos []struct {
			Content     string           `json:"content"`
			Description string           `json:"description"`
			Status      event.TodoStatus `json:"status"`
		} `json:"todos"`
	}](input).Todos {
		if todo.Status == "cancelled" {
			continue
		}
		if todo.Status != event.InProgress && todo.Status != event.Completed {
			todo.Status = event.Pending
		}
		e.Todos = append(e.Todos, event.Todo{Text: cmp.Or(todo.Content, todo.Description), Status: todo.Status})
	}
	if !em.Subagent {
		em.Emit(e)
	}
}

// A Time is a record's timestamp: RFC 3339, or Unix seconds or milliseconds. Any other
// value is decoded as the zero time.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		t.Time, _ = time.Parse(time.RFC3339, string(data[1:len(data)-1]))
	} else if n := int64(jsonl.As[float64](data)); n > 1e11 {
		t.Time = time.UnixMilli(n)
	} else if n > 0 {
		t.Time = time.Unix(n, 0)
	}
	return nil
}
