package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"handoff/internal/event"
)

// BranchChange is the kind of step whose Text is the git branch that the harness recorded
// from then on.
const BranchChange event.Kind = "branch"

// A Step is one thing that was said or done. Its fields mean what those of an event.Event
// of the same kind mean.
type Step struct {
	Segment  int        `json:"leg"`
	Kind     event.Kind `json:"kind"`
	ID       string     `json:"id,omitempty"` // e1, e2, … for a command or a failure
	Subagent bool       `json:"subagent,omitzero"`
	Reply    bool       `json:"reply,omitzero"`
	// Note marks a prompt that was the note of a switch. An agent may have written it.
	Note bool `json:"note,omitzero"`
	// Unordered marks an action from a version 1 checkpoint, which did not record where it
	// came among the steps of other kinds.
	Unordered bool `json:"unordered,omitzero"`

	Text  string       `json:"text,omitempty"`
	Tool  string       `json:"tool,omitempty"`
	Path  string       `json:"path,omitempty"`
	Todos []event.Todo `json:"todos,omitempty"`

	Class      EvidenceKind  `json:"class,omitempty"` // set with ID
	Outcome    event.Outcome `json:"outcome,omitempty"`
	ExitCode   *int          `json:"exit_code,omitempty"`
	Running    bool          `json:"running,omitzero"`
	ReadOnly   bool          `json:"read_only,omitzero"` // it only read or searched files
	Piped      bool          `json:"piped,omitzero"`     // Outcome is that of a later command in the line
	Passed     bool          `json:"passed,omitzero"`    // if neither this nor Failed is set, the result is unknown
	Failed     bool          `json:"failed,omitzero"`
	Unresolved bool          `json:"unresolved,omitzero"`
	Lines      []string      `json:"lines,omitempty"`  // the most important lines of the output
	Output     string        `json:"output,omitempty"` // shortened; for an edit, the lines that it changed
}

// Role returns who wrote the step, or "" if it is not part of the conversation.
func (s *Step) Role() Role {
	switch {
	case s.Kind == event.Prompt && !s.Subagent:
		return Person
	case s.Kind == event.Compaction:
		return Summary
	case s.Kind != event.Message && s.Kind != event.Prompt:
		return ""
	case s.Subagent:
		return Subagent
	}
	return Agent
}

// IsAction reports whether the step is a command, an edit or another tool call.
func (s *Step) IsAction() bool {
	return s.Kind == event.Command || s.Kind == event.Edit || s.Kind == event.ToolCall
}

// IsCheck reports whether the step ran a test or a build.
func (s *Step) IsCheck() bool { return s.Class == Test || s.Class == Build }

// ShowsHow reports whether the step is a command that worked, and that the next agent may need
// to run and could not guess: not a check, a look at files, or the use of git.
func (s *Step) ShowsHow() bool {
	if s.Class != Command || !s.Passed || s.ReadOnly || s.Subagent || strings.Contains(s.Text, "<<") {
		return false
	}
	return slices.ContainsFunc(parseLine(s.Text).commands, func(cmd simpleCommand) bool {
		return !cmd.piped && !cmd.onlyReads() && !oneOf(cmd.words[0], "git", "gh", "rm", "mv", "cp", "mkdir", "touch", "chmod", "sed", "awk", "sleep", "for", "printf", "cat", "echo", "gofmt")
	})
}

// IsPlan reports whether the step is a written plan, and not a list of todos.
func (s *Step) IsPlan() bool { return s.Kind == event.Plan && s.Text != "" }

func (s *Step) changedFile() bool {
	return s.Kind == event.Edit && s.Outcome == event.OK && s.Path != ""
}

// command returns what Evidence.Command holds for the step.
func (s *Step) command() string {
	switch s.Kind {
	case event.Command:
		return s.Text
	case event.Edit:
		return "edit " + s.Path
	}
	return s.Tool
}

// deriveLists sets the Lists from the Timeline.
func (b *Body) deriveLists() {
	b.Lists = Lists{Todos: []event.Todo{}}
	for _, s := range b.Timeline {
		switch {
		case s.Role() != "":
			b.Conversation = append(b.Conversation, Entry{s.Segment, s.Role(), s.Text})
		case s.IsPlan():
			b.Plan, b.PlanSegment = s.Text, s.Segment
		case s.Kind == event.Plan:
			b.Todos, b.TodosSegment = append([]event.Todo{}, s.Todos...), s.Segment
		case s.ID != "":
			digest := sha256.Sum256([]byte(s.command() + "\n" + strings.Join(s.Lines, "\n") + "\n" + s.Output))
			b.Evidence = append(b.Evidence, Evidence{
				ID: s.ID, Segment: s.Segment, Kind: s.Class, Command: s.command(), Outcome: s.Outcome, ExitCode: s.ExitCode, Failed: s.Failed,
				Unresolved: s.Unresolved, Subagent: s.Subagent, Lines: s.Lines, Output: s.Output, Digest: hex.EncodeToString(digest[:]),
			})
		}
	}
	for _, i := range b.lastEdits() {
		b.Files = append(b.Files, File{b.Timeline[i].Segment, b.Timeline[i].Path})
	}
}

// lastEdits returns the index of each file's last edit, in order.
func (b *Body) lastEdits() (indexes []int) {
	seen := map[string]bool{}
	for i := len(b.Timeline) - 1; i >= 0; i-- {
		if s := &b.Timeline[i]; s.changedFile() && !seen[s.Path] {
			seen[s.Path], indexes = true, append(indexes, i)
		}
	}
	slices.Reverse(indexes)
	return indexes
}

// Last returns the index of the last step that matches, or -1.
func (b *Body) Last(match func(*Step) bool) int {
	i := len(b.Timeline) - 1
	for i >= 0 && !match(&b.Timeline[i]) {
		i--
	}
	return i
}
