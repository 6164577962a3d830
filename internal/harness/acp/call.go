package acp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A callUpdate is what one message says about a tool call. Fields that it omits keep their
// earlier values.
type callUpdate struct {
	ID        string    `json:"toolCallId"`
	Title     string    `json:"title"`
	Kind      string    `json:"kind"`
	Status    string    `json:"status"`
	RawInput  jsonl.Raw `json:"rawInput"`
	RawOutput jsonl.Raw `json:"rawOutput"`
	Content   []content `json:"content"`
	Locations []struct {
		Path string `json:"path"`
	} `json:"locations"`
	Meta struct {
		Tool string `json:"toolName"`
	} `json:"_meta"`
}

type content struct {
	Type    string `json:"type"`
	Block   block  `json:"content"`
	Path    string `json:"path"`
	OldText string `json:"oldText"`
	NewText string `json:"newText"`
}

// rawInput holds the tool arguments that handoff reads, under the names that the different
// agents use.
type rawInput struct {
	Command   jsonl.Raw `json:"command"`
	Path      string    `json:"path"`
	SnakePath string    `json:"file_path"`
	CamelPath string    `json:"filePath"`
}

// A call is all that has been reported about one tool call.
type call struct {
	callUpdate
	dir            string
	name           string    // the first title, which is usually the tool's name
	diffs          []content // stored separately, because a later update replaces Content
	partialEmitted bool      // whether its partial event was emitted
	refused        bool
}

func (c *call) merge(r callUpdate) {
	if r.Kind == "other" && c.Kind != "" {
		r.Kind = "" // a permission request may have less detail about the call
	}
	c.ID, c.name = r.ID, cmp.Or(r.Meta.Tool, c.name, r.Title)
	c.Title, c.Kind, c.Status = cmp.Or(r.Title, c.Title), cmp.Or(r.Kind, c.Kind), cmp.Or(r.Status, c.Status)
	if len(r.RawInput) > len("null") {
		c.RawInput = r.RawInput
	}
	c.RawOutput = r.RawOutput // an earlier one may hold a placeholder for the exit code
	if len(r.Locations) > 0 {
		c.Locations = r.Locations
	}
	if r.Content != nil {
		c.Content = r.Content
	}
	if diffs := slices.DeleteFunc(slices.Clone(r.Content), func(part content) bool { return part.Type != "diff" }); len(diffs) > 0 {
		c.diffs = diffs
	}
}

// command returns the shell line that c runs, if it runs one.
func (c *call) command() string {
	if c.Kind != "execute" {
		return ""
	}
	if c.RawInput == nil {
		return c.Title
	}
	given := jsonl.As[rawInput](c.RawInput).Command
	return cmp.Or(jsonl.As[string](given), strings.Join(jsonl.As[[]string](given), " "))
}

// changesFiles reports whether the agent describes c as a change to files.
func (c *call) changesFiles() bool {
	return len(c.diffs) > 0 || slices.Contains(editKinds, c.Kind)
}

// editKinds lists the kinds of call that change files.
var editKinds = []string{"edit", "delete", "move"}

// paths returns the files that c edits.
func (c *call) paths() []string {
	var paths []string
	add := func(path string) {
		path = harness.ResolvePath(c.dir, path)
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, part := range c.diffs {
		add(part.Path)
	}
	if !slices.Contains(editKinds, c.Kind) {
		return paths
	}
	for _, location := range c.Locations {
		add(location.Path)
	}
	if paths == nil {
		input := jsonl.As[rawInput](c.RawInput)
		add(cmp.Or(input.Path, input.SnakePath, input.CamelPath))
	}
	return paths
}

// diff returns the unified hunks of c's changes to path.
func (c *call) diff(path string) string {
	var hunks strings.Builder
	for _, part := range c.diffs {
		if harness.ResolvePath(c.dir, part.Path) == path {
			if _, rest, ok := strings.Cut(string(diff.Diff("a", []byte(part.OldText), "b", []byte(part.NewText))), "\n@@"); ok {
				hunks.WriteString("@@" + rest)
			}
		}
	}
	return hunks.String()
}

// event returns the event for c, without its outcome.
func (c *call) event() event.Event {
	if line := c.command(); line != "" {
		return event.Event{Kind: event.Command, ID: c.ID, Text: line}
	}
	if c.paths() != nil {
		return event.Event{Kind: event.Edit, ID: c.ID}
	}
	return event.Event{Kind: event.ToolCall, ID: c.ID, Tool: c.name, Text: cmp.Or(string(c.RawInput), c.Title)}
}

// events returns the final events for c: one event, or one for each file that it edited.
func (c *call) events() []event.Event {
	e := c.event()
	e.Outcome, e.ExitCode = c.outcome(e.Kind)
	switch e.Kind {
	case event.Command:
		e.Output = c.commandOutput()
		return []event.Event{e}
	case event.ToolCall:
		e.Output = c.output()
		return []event.Event{e}
	}
	var edits []event.Event
	for _, path := range c.paths() {
		e.Path, e.Diff = path, c.diff(path)
		edits = append(edits, e)
	}
	return edits
}
