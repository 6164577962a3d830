// Package event defines the events of a session, in the same form for all harnesses.
//
// A harness's live stream and its stored transcript both decode to these
// events, and nothing above the harness packages sees any other form. Each run
// stores its events as JSON lines, so the field names are a stored format.
package event

import (
	"time"

	"handoff/internal/plumbing/text"
)

// A Kind says what an event reports, and so which of its fields are set.
type Kind string

// The kinds of event.
const (
	Prompt     Kind = "prompt"     // Text: what the person typed, or answered to a question
	Message    Kind = "message"    // Text: what the agent said
	Reasoning  Kind = "reasoning"  // Text
	Command    Kind = "command"    // Text: the shell line; Output, Outcome, ExitCode
	Edit       Kind = "edit"       // Path, Diff where known, Outcome
	ToolCall   Kind = "tool_call"  // Tool, Text: its input; Output, Outcome
	Plan       Kind = "plan"       // Text: a written plan; otherwise Todos: the complete current list
	Compaction Kind = "compaction" // Trigger, Text: the summary where it is readable
	Permission Kind = "permission" // Request, Outcome: OK if granted, NotRun if refused
	Usage      Kind = "usage"      // Usage: what was spent since the previous Usage event
	Error      Kind = "error"      // Text: an error, a retry or a warning; the turn may continue
)

// An Event is one thing that happened in a session.
type Event struct {
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time,omitzero"`

	// Partial means that a whole event will follow. A partial event is the next piece
	// of a streamed message or reasoning, or the start of a command, tool call or
	// request. A reader that wants only results skips partial events.
	Partial bool `json:"partial,omitzero"`
	// ID pairs a partial command, tool call or request with its whole event.
	ID string `json:"id,omitempty"`
	// Subagent marks the work of an agent that the session's own agent started.
	Subagent bool `json:"subagent,omitzero"`
	// Reply marks a prompt that did not start a turn: the person's answer to a question,
	// or what they wrote when they refused a tool call or a plan.
	Reply bool `json:"reply,omitzero"`
	// Running marks a command that went on in the background, and was not seen to end.
	Running bool `json:"running,omitzero"`
	// Branch is the git branch that a transcript records. It is set only on the first event
	// after a change.
	Branch string `json:"branch,omitempty"`
	// Attachment is the chat from elsewhere that the person attached to a prompt.
	Attachment string `json:"attachment,omitempty"`

	Text     string   `json:"text,omitempty"`
	Tool     string   `json:"tool,omitempty"`
	Output   string   `json:"output,omitempty"`
	Outcome  Outcome  `json:"outcome,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Path     string   `json:"path,omitempty"`
	Diff     string   `json:"diff,omitempty"` // unified hunks
	Todos    []Todo   `json:"todos,omitempty"`
	Trigger  Trigger  `json:"trigger,omitempty"`
	Request  *Request `json:"request,omitempty"`
	Usage    *Tokens  `json:"usage,omitempty"`
	Basis    Basis    `json:"basis,omitzero"`
}

// An Outcome is how a command, edit, tool call or request ended.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	NotRun  Outcome = "not_run" // refused or cancelled before it began
	Unknown Outcome = "unknown"
)

// A Todo is one step of the agent's list.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}

// A TodoStatus is the progress of a todo.
type TodoStatus string

// The states of a todo.
const (
	Pending    TodoStatus = "pending"
	InProgress TodoStatus = "in_progress"
	Completed  TodoStatus = "completed"
)

// A Trigger is what caused a compaction.
type Trigger string

// The causes of a compaction.
const (
	Auto           Trigger = "auto"
	Manual         Trigger = "manual"
	UnknownTrigger Trigger = "unknown"
)

// Tokens is an amount of model use. Input excludes what was read from or
// written to a cache, and Output includes Reasoning.
type Tokens struct {
	Input      int64   `json:"input_tokens"`
	Output     int64   `json:"output_tokens"`
	CacheRead  int64   `json:"cache_read_input_tokens"`
	CacheWrite int64   `json:"cache_creation_input_tokens"`
	Reasoning  int64   `json:"reasoning_output_tokens"`
	Turns      int64   `json:"turns"`
	Cost       float64 `json:"cost_usd"` // the harness's figure in an event, the priced one in a run; zero if unknown

	// HourCacheWrite is the part of CacheWrite that is kept for an hour, which costs more.
	HourCacheWrite int64 `json:"cache_creation_1h_input_tokens,omitzero"`
}

// Add adds u to t.
func (t *Tokens) Add(u Tokens) {
	t.Input += u.Input
	t.Output += u.Output
	t.CacheRead += u.CacheRead
	t.CacheWrite += u.CacheWrite
	t.Reasoning += u.Reasoning
	t.Turns += u.Turns
	t.Cost += u.Cost
	t.HourCacheWrite += u.HourCacheWrite
}

// String abbreviates t as input/output/cache-read, or "-" if nothing was used.
func (t Tokens) String() string {
	if t.Input+t.CacheWrite+t.Output+t.CacheRead == 0 {
		return "-"
	}
	return text.FormatCount(t.Input+t.CacheWrite) + "/" + text.FormatCount(t.Output) + "/" + text.FormatCount(t.CacheRead)
}
