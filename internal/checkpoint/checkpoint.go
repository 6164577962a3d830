// Package checkpoint turns events into an immutable, redacted record of a task.
//
// A checkpoint has one timeline of all that was said and done. Status works out from it
// where the work stands, and Lists sorts it by kind.
//
// A Builder receives the events of each segment of the task, in order. It keeps them
// unredacted within fixed size limits, and redacts only what remains at the end. A long
// transcript therefore takes little more time than reading it.
//
// A checkpoint stores every part in every mode, so that a later checkpoint can be built on
// it. ForTarget returns the parts that the target may see.
package checkpoint

import (
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/workspace"
)

// Version is the version of the stored format. Version 1 stored the Lists, and no timeline.
const Version = 2

// A Checkpoint is a task or session at one moment.
type Checkpoint struct {
	Header
	Body
}

// A Header identifies a checkpoint's task, source and target.
type Header struct {
	// ID and CreatedAt are not stored. ID is the hash of the file, and CreatedAt is its
	// modification time. The same state of the same task therefore always gives the same
	// checkpoint.
	ID        string    `json:"id,omitzero"`
	CreatedAt time.Time `json:"created_at,omitzero"`

	Version int    `json:"version"`
	Title   string `json:"title"` // the start of the first request
	Task    string `json:"task"`  // empty if the session belongs to no task
	Source  Source `json:"source"`
	Target  string `json:"target"` // a backend, or empty
	Mode    Mode   `json:"mode"`
	Omit    []Part `json:"omit"`
	Note    string `json:"note"`
}

// A Source identifies a session, or a run in a session. Unknown fields are empty.
type Source struct {
	Backend   string `json:"backend,omitempty"`
	Harness   string `json:"harness,omitempty"`
	Model     string `json:"model,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Run       string `json:"run,omitempty"`
	Dir       string `json:"cwd,omitempty"`
}

// A Body is the history of the task. Its parts refer to a segment by its index in
// Segments.
type Body struct {
	Segments []Segment `json:"legs"`
	Timeline []Step    `json:"timeline,omitempty"` // oldest first
	Lists
	Workspace *workspace.State `json:"workspace,omitzero"` // nil if the folder was not at hand
	Dropped   Dropped          `json:"dropped"`
}

// Lists holds the timeline's steps by kind. It is derived from the timeline and is not
// stored, so changing it changes no checkpoint.
type Lists struct {
	Conversation []Entry      `json:"conversation"`
	Plan         string       `json:"plan"`
	PlanSegment  int          `json:"plan_leg"`
	Todos        []event.Todo `json:"todos"`
	TodosSegment int          `json:"todos_leg"`
	Files        []File       `json:"files"`    // the most recently edited last
	Evidence     []Evidence   `json:"evidence"` // oldest first
}

// A Segment is a continuous part of the task that one backend worked on.
type Segment struct {
	Source
	After  string `json:"after,omitempty"` // the checkpoint whose brief started this segment
	Worked bool   `json:"worked"`          // whether the agent said or did anything
}

// An Entry is one text in the conversation.
type Entry struct {
	Segment int    `json:"leg"`
	Role    Role   `json:"role"`
	Text    string `json:"text"`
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
	Segment int    `json:"leg"` // the segment of the latest edit
	Path    string `json:"path"`
}

// Evidence is the record of a command or an error.
type Evidence struct {
	ID         string        `json:"id"` // e1, e2, …
	Segment    int           `json:"leg"`
	Kind       EvidenceKind  `json:"kind"`
	Command    string        `json:"command"` // for an error, the tool that gave it, if any
	Outcome    event.Outcome `json:"outcome"`
	ExitCode   *int          `json:"exit_code"`
	Failed     bool          `json:"failed"`     // false for grep's exit 1; true for a failure that a pipe hid
	Unresolved bool          `json:"unresolved"` // it failed, and no later command retried or resolved it
	Subagent   bool          `json:"subagent,omitzero"`
	Lines      []string      `json:"lines,omitempty"`  // the most important lines of the output
	Output     string        `json:"output,omitempty"` // shortened in the middle; empty in old records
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

// Dropped counts the items that were removed to keep a very long history within the
// limits.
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

// FirstUnseenSegment returns the index of the segment after the last one in which backend worked. A
// takeover that failed before its agent answered does not count as work. The result is 0
// if backend never worked on the task.
func (b *Body) FirstUnseenSegment(backend string) int {
	for i := len(b.Segments) - 1; i >= 0 && backend != ""; i-- {
		if b.Segments[i].Backend == backend && b.Segments[i].Worked {
			return i + 1
		}
	}
	return 0
}

// Related reports whether other is a checkpoint of the same task as c, or an earlier
// checkpoint whose brief started one of c's segments.
func (c *Checkpoint) Related(other *Checkpoint) bool {
	return c.ID == other.ID || c.Task != "" && c.Task == other.Task || slices.ContainsFunc(c.Segments, func(l Segment) bool { return l.After == other.ID })
}
