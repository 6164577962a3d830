package tui

import (
	"bytes"
	"slices"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/run"
)

// maxOutputLines is how many lines of a command's output or an edit's diff are shown.
const maxOutputLines = 8

// stream renders the events in data, which has one on each line.
func (r reader) stream(data []byte) (lines []string) {
	var events []event.Event
	for line := range bytes.Lines(data) {
		var e event.Event
		if jsonl.Decode(line, &e) == nil {
			events = append(events, e)
		}
	}
	for _, e := range event.Fold(events) {
		if block := r.event(e); len(block) > 0 {
			lines = append(append(lines, block...), "")
		}
	}
	return lines[:max(0, len(lines)-1)]
}

func (r reader) event(e event.Event) []string {
	t := r.theme
	switch e.Kind {
	case event.Prompt:
		return paint(t.title(), hang("› ", r.plain(e.Text, 2)))
	case event.Message:
		return markdown(e.Text, t, r.width)
	case event.Reasoning:
		return paint(t.faint().Italic(true), r.plain(e.Text, 0))
	case event.Command, event.ToolCall:
		return r.call(e)
	case event.Edit:
		diff := r.patch(e.Diff, 2)
		return append(r.headline(e), hang("  ", diff[:min(len(diff), maxOutputLines)])...)
	case event.Plan:
		return r.plan(e)
	case event.Permission:
		if e.Partial && e.Request != nil {
			return paint(t.warn().Bold(true), r.plain("asks for "+e.Request.String(), 0))
		}
	}
	return r.headline(e)
}

func (r reader) headline(e event.Event) []string {
	style := r.theme.accent()
	switch {
	case e.Outcome == event.Failed:
		style = r.theme.bad()
	case e.Outcome == event.NotRun || e.Kind == event.Error:
		style = r.theme.warn()
	}
	if line := run.Describe(e); line != "" {
		lines := r.plain(line, 0)
		return paint(style, lines[:min(len(lines), maxOutputLines)])
	}
	return nil
}

func (r reader) call(e event.Event) []string {
	e.ID = ""
	if e.Output == "" {
		return r.headline(e)
	}
	output := r.plain(e.Output, 2)
	if len(output) > maxOutputLines {
		output = slices.Insert(output[len(output)-maxOutputLines:], 0, "…")
	}
	return append(r.headline(e), paint(r.theme.faint(), hang("  ", output))...)
}

func (r reader) plan(e event.Event) []string {
	lines := markdown(e.Text, r.theme, r.width)
	for _, todo := range e.Todos {
		mark := map[event.TodoStatus]string{event.Completed: "[x] ", event.InProgress: "[>] ", event.Pending: "[ ] "}[todo.Status]
		lines = append(lines, hang(r.theme.accent().Render(mark), r.plain(todo.Text, 4))...)
	}
	return lines
}
