package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// This file decodes the values that have the same format in the live stream and in a
// transcript.

// textOf returns the text of a string, a list of content blocks, or an object
// that holds either.
func textOf(raw jsonl.Raw) string { return parseTextParts(raw).String() }

// containsAnyFold reports whether s contains any of the phrases, ignoring the case of s.
// The phrases must be in lower case.
func containsAnyFold(s string, phrases ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}

// textEvents returns one event with the text, or none if the text is blank.
func textEvents(kind event.Kind, text string) []event.Event {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []event.Event{{Kind: kind, Text: text}}
}

func mcpName(server, tool string) string { return "mcp__" + server + "__" + tool }

// isMCPRefusal reports whether an MCP call's error says that it was not permitted.
func isMCPRefusal(problem string) bool {
	return containsAnyFold(problem, "call requires approval", "user rejected mcp", "user cancelled mcp")
}

func outcomeOf(status string) event.Outcome {
	switch status {
	case "completed":
		return event.OK
	case "failed":
		return event.Failed
	case "declined":
		return event.NotRun
	}
	return event.Unknown
}

// terminatedCode is the exit code of a command that SIGTERM stopped. Codex may record it
// before it notices that the whole turn is being stopped.
const terminatedCode = 143

// commandOutcome returns a command's outcome from its exit code, or else from its status.
// Codex writes -1 for a command that has no exit code.
func commandOutcome(status string, code *int) (event.Outcome, *int) {
	switch {
	case status == "declined" || code == nil || *code == -1 && status != "":
		return outcomeOf(status), nil
	case *code == terminatedCode:
		return event.Unknown, nil
	case *code == 0:
		return event.OK, code
	}
	return event.Failed, code
}

// A planStep is one line of the plan tool's list.
type planStep struct {
	Step   string `json:"step"`
	Status string `json:"status"`
}

func planEvent(steps []planStep) event.Event {
	e := event.Event{Kind: event.Plan}
	for _, s := range steps {
		status := event.Pending
		switch s.Status {
		case "completed":
			status = event.Completed
		case "in_progress", "inProgress":
			status = event.InProgress
		}
		e.Todos = append(e.Todos, event.Todo{Text: s.Step, Status: status})
	}
	return e
}

// A fileChange is what a patch does to one file.
type fileChange struct {
	Path     string
	Type     string // add, delete or update
	Content  string
	Diff     string
	MovePath string
}

// events returns the edit event for the change. A move has two: the new path and the old
// one.
func (c fileChange) events(outcome event.Outcome) []event.Event {
	diff := c.Diff
	switch {
	case c.Type == "add" && c.Content != "":
		diff = wholeFileHunk("@@ -0,0 +1,%d @@\n", "+", c.Content)
	case c.Type == "delete" && c.Content != "":
		diff = wholeFileHunk("@@ -1,%d +0,0 @@\n", "-", c.Content)
	}
	edits := []event.Event{{Kind: event.Edit, Path: cmp.Or(c.MovePath, c.Path), Diff: diff, Outcome: outcome}}
	if c.MovePath != "" {
		edits = append(edits, event.Event{Kind: event.Edit, Path: c.Path, Outcome: outcome})
	}
	return edits
}

func wholeFileHunk(header, sign, content string) string {
	content = strings.TrimSuffix(content, "\n")
	return fmt.Sprintf(header, strings.Count(content, "\n")+1) + sign + strings.ReplaceAll(content, "\n", "\n"+sign) + "\n"
}
