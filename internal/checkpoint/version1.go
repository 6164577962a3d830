package checkpoint

import (
	"slices"
	"strings"

	"handoff/internal/event"
)

// The headings and the label of the person's words in the brief of a version 1 checkpoint.
const (
	v1PromptsHeading = "## What the person said"
	v1NoteHeading    = "## The person's note for you"
)

var v1PromptLabel = lazyRegexp(`(?m)^\[\d+\] `)

// timeline returns the steps for the lists that a version 1 checkpoint stored. Each segment
// has its actions, then its conversation and plan, and then the error that stopped it.
func (l *Lists) timeline() []Step {
	var steps, stopErrors []Step
	for _, f := range l.Files {
		steps = append(steps, Step{Segment: f.Segment, Kind: event.Edit, Unordered: true, Path: f.Path, Outcome: event.OK, Passed: true})
	}
	for _, e := range l.Evidence {
		if e.Command == "" && e.Unresolved {
			stopErrors = append(stopErrors, e.step())
		} else {
			steps = append(steps, e.step())
		}
	}
	kinds := map[Role]event.Kind{Person: event.Prompt, Agent: event.Message, Subagent: event.Message, Summary: event.Compaction}
	for _, e := range l.Conversation {
		steps = append(steps, Step{Segment: e.Segment, Kind: kinds[e.Role], Subagent: e.Role == Subagent, Text: e.Text})
	}
	if l.Plan != "" {
		steps = append(steps, Step{Segment: l.PlanSegment, Kind: event.Plan, Unordered: true, Text: l.Plan})
	}
	if len(l.Todos) > 0 {
		steps = append(steps, Step{Segment: l.TodosSegment, Kind: event.Plan, Unordered: true, Todos: l.Todos})
	}
	steps = append(steps, stopErrors...)
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Segment - b.Segment })
	return steps
}

func (e Evidence) step() Step {
	s := Step{
		Segment: e.Segment, Kind: event.Command, ID: e.ID, Subagent: e.Subagent, Unordered: true, Class: e.Kind, Outcome: e.Outcome,
		ExitCode: e.ExitCode, Failed: e.Failed, Unresolved: e.Unresolved, Lines: e.Lines, Output: e.Output,
	}
	file, isEdit := strings.CutPrefix(e.Command, "edit ")
	switch {
	case e.Kind != Error:
		a := newAttempt(event.Event{Text: e.Command, Outcome: e.Outcome, ExitCode: e.ExitCode, Output: e.Output})
		s.Text, s.Piped, s.Passed = e.Command, a.statusHidden, a.passed && !e.Failed
	case isEdit:
		s.Kind, s.Path = event.Edit, file
	case e.Command != "":
		s.Kind, s.Tool = event.ToolCall, e.Command
	default:
		s.Kind = event.Error
	}
	return s
}
