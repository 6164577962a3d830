package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
)

// This file holds what the live stream and the transcript spell alike.

// textOf returns the text of a string, a list of content blocks, or an object
// that holds either.
func textOf(raw jsonl.Raw) string { return proseOf(raw).String() }

// mentions reports whether s holds any of the lowercase phrases, in any case.
func mentions(s string, phrases ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}

// said returns an event of text, or none if the text is blank.
func said(kind event.Kind, text string) []event.Event {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []event.Event{{Kind: kind, Text: text}}
}

func mcpName(server, tool string) string { return "mcp__" + server + "__" + tool }

// refusedCall reports whether an MCP call's error says that it was not permitted.
func refusedCall(problem string) bool {
	return mentions(problem, "call requires approval", "user rejected mcp", "user cancelled mcp")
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

// commandOutcome judges a command by its exit code, else by its status. Codex
// writes -1 for a command that has no code.
func commandOutcome(status string, code *int) (event.Outcome, *int) {
	switch {
	case status == "declined" || code == nil || *code == -1 && status != "":
		return outcomeOf(status), nil
	case *code == 0:
		return event.OK, code
	}
	return event.Failed, code
}

// A step is one line of the plan tool's list.
type step struct {
	Step   string `json:"step"`
	Status string `json:"status"`
}

func planEvent(steps []step) event.Event {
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

// A change is what a patch does to one file.
type change struct {
	Path     string `json:"-"`
	Type     string `json:"type"` // add, delete or update
	Content  string `json:"content"`
	Diff     string `json:"unified_diff"`
	MovePath string `json:"move_path"`
}

// events returns the change's edit, or both ends of a move.
func (c change) events(outcome event.Outcome) []event.Event {
	diff := c.Diff
	switch {
	case c.Type == "add" && c.Content != "":
		diff = wholeHunk("@@ -0,0 +1,%d @@\n", "+", c.Content)
	case c.Type == "delete" && c.Content != "":
		diff = wholeHunk("@@ -1,%d +0,0 @@\n", "-", c.Content)
	}
	edits := []event.Event{{Kind: event.Edit, Path: cmp.Or(c.MovePath, c.Path), Diff: diff, Outcome: outcome}}
	if c.MovePath != "" {
		edits = append(edits, event.Event{Kind: event.Edit, Path: c.Path, Outcome: outcome})
	}
	return edits
}

func wholeHunk(header, sign, content string) string {
	content = strings.TrimSuffix(content, "\n")
	return fmt.Sprintf(header, strings.Count(content, "\n")+1) + sign + strings.ReplaceAll(content, "\n", "\n"+sign) + "\n"
}
