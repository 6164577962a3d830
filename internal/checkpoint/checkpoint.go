// Package checkpoint turns events into an immutable, redacted record of a task.
//
// A Builder is fed the events of each leg of the task in order. It holds them
// raw and within fixed bounds, and redacts only what is left at the end, so a
// long transcript costs little more than reading it. A checkpoint keeps every
// part whatever its mode, so that a later one can be built on it; Shared gives
// the view that its target may see.
package checkpoint

import (
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/workspace"
)

// Version is the version of the stored format.
const Version = 1

// A Checkpoint is a task or session at one moment.
type Checkpoint struct {
	Header
	Body
}

// A Header says what a checkpoint is of, and whom it is for.
type Header struct {
	// ID and CreatedAt are not stored: one is the hash of the file, and the other
	// its time. The same state of the same task is so the same checkpoint.
	ID        string    `json:"id,omitzero"`
	CreatedAt time.Time `json:"created_at,omitzero"`

	Version int    `json:"version"`
	Title   string `json:"title"` // the start of the first request
	Task    string `json:"task"`  // empty if no task has been made of the session
	Source  Source `json:"source"`
	Target  string `json:"target"` // a backend, or empty
	Mode    Mode   `json:"mode"`
	Omit    []Part `json:"omit"`
	Note    string `json:"note"`
}

// A Source is a session, or a run in one. Whatever is unknown is empty.
type Source struct {
	Backend   string `json:"backend,omitempty"`
	Harness   string `json:"harness,omitempty"`
	Model     string `json:"model,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Run       string `json:"run,omitempty"`
	Dir       string `json:"cwd,omitempty"`
}

// A Body is what happened. Each Leg field in it is an index into Legs.
type Body struct {
	Legs         []Leg            `json:"legs"`
	Conversation []Entry          `json:"conversation"`
	Plan         string           `json:"plan"`
	PlanLeg      int              `json:"plan_leg"`
	Todos        []event.Todo     `json:"todos"`
	TodosLeg     int              `json:"todos_leg"`
	Files        []File           `json:"files"`    // the most recently edited last
	Evidence     []Evidence       `json:"evidence"` // oldest first
	Workspace    *workspace.State `json:"workspace,omitzero"`
	Dropped      Dropped          `json:"dropped"`
}

// A Leg is a stretch of the task that one backend worked through.
type Leg struct {
	Source
	After  string `json:"after,omitempty"` // the checkpoint whose brief began it
	Worked bool   `json:"worked"`          // whether the agent said or did anything
}

// An Entry is one text in the conversation.
type Entry struct {
	Leg  int    `json:"leg"`
	Role Role   `json:"role"`
	Text string `json:"text"`
}

// A Role says who wrote an entry.
type Role string

// The roles.
const (
	Person   Role = "person"
	Agent    Role = "agent"
	Subagent Role = "subagent"
	Summary  Role = "summary" // written by the harness when it compacted
)

// A File is a file that an agent's edit tool changed.
type File struct {
	Leg  int    `json:"leg"` // of the latest edit
	Path string `json:"path"`
}

// Evidence is the record of a command or an error.
type Evidence struct {
	ID         string        `json:"id"` // e1, e2, …
	Leg        int           `json:"leg"`
	Kind       EvidenceKind  `json:"kind"`
	Command    string        `json:"command"` // for an error, the tool that gave it, if any
	Outcome    event.Outcome `json:"outcome"`
	ExitCode   *int          `json:"exit_code"`
	Failed     bool          `json:"failed"`     // in truth: not grep's exit 1, but a failure that a pipe hid
	Unresolved bool          `json:"unresolved"` // it failed, and has not been tried again or made good
	Subagent   bool          `json:"subagent,omitzero"`
	Lines      []string      `json:"lines,omitempty"`  // the lines that matter
	Output     string        `json:"output,omitempty"` // cut in the middle; old records have none
	Digest     string        `json:"digest"`           // SHA-256 of Command, Lines and Output
}

// An EvidenceKind classifies evidence.
type EvidenceKind string

// The kinds of evidence.
const (
	Test    EvidenceKind = "test"
	Build   EvidenceKind = "build" // compilers, type checkers and linters
	Command EvidenceKind = "command"
	Error   EvidenceKind = "error" // of the harness or of a tool
)

// Dropped counts what a very long history had to lose.
type Dropped struct {
	Prompts  int `json:"prompts"`
	Messages int `json:"messages"`
	Evidence int `json:"evidence"`
}

// Empty reports whether nothing at all was read.
func (b *Body) Empty() bool {
	return len(b.Conversation)+len(b.Plan)+len(b.Todos)+len(b.Files)+len(b.Evidence) == 0
}

// LatestAnswer returns the index in Conversation of the last thing that an
// agent said, or -1.
func (b *Body) LatestAnswer() int {
	for i := len(b.Conversation) - 1; i >= 0; i-- {
		if b.Conversation[i].Role == Agent {
			return i
		}
	}
	return -1
}

// Since returns the first leg after the last one in which backend worked. A
// takeover that failed before its agent answered does not count. It is 0 for a
// backend that never worked on the task.
func (b *Body) Since(backend string) int {
	for i := len(b.Legs) - 1; i >= 0 && backend != ""; i-- {
		if b.Legs[i].Backend == backend && b.Legs[i].Worked {
			return i + 1
		}
	}
	return 0
}

// Related reports whether other is a checkpoint of the same task as c, or one
// that c's history passed through.
func (c *Checkpoint) Related(other *Checkpoint) bool {
	return c.ID == other.ID || c.Task != "" && c.Task == other.Task || slices.ContainsFunc(c.Legs, func(l Leg) bool { return l.After == other.ID })
}
