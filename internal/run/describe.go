package run

import (
	"fmt"
	"slices"

	"handoff/internal/event"
)

// Describe returns an event's line of progress, or "" if it has none. The line
// is the agent's own text: bound and escape it before showing it.
func Describe(e event.Event) string {
	line := describe(e)
	if e.Subagent && line != "" {
		return "subagent: " + line
	}
	return line
}

func describe(e event.Event) string {
	switch e.Kind {
	case event.Message, event.Reasoning:
		if !e.Partial {
			return e.Text
		}
	case event.Command:
		if e.Tool == CheckTool || e.Tool == SetupTool {
			return describeCall(e, e.Tool+" $ "+e.Text)
		}
		return describeCall(e, "$ "+e.Text)
	case event.ToolCall:
		return describeCall(e, e.Tool+" "+e.Text)
	case event.Edit:
		if !e.Partial && e.Outcome == event.OK {
			return "edit " + e.Path
		}
	case event.Plan:
		if next := slices.IndexFunc(e.Todos, func(t event.Todo) bool { return t.Status != event.Completed }); next >= 0 {
			return fmt.Sprintf("todo %d/%d: %s", next+1, len(e.Todos), e.Todos[next].Text)
		} else if e.Text != "" {
			return "plan: " + e.Text
		}
	case event.Compaction:
		return "the session was compacted"
	case event.Permission:
		switch {
		case e.Partial || e.Request == nil:
		case e.Outcome == event.OK:
			return "approved " + e.Request.String()
		default:
			return "denied " + e.Request.String()
		}
	case event.Error:
		return "warning: " + e.Text
	}
	return ""
}

// describeCall describes a call when it begins, and again only if it fails. A call
// without an ID has no event for its beginning.
func describeCall(e event.Event, call string) string {
	switch {
	case e.Outcome == event.Failed && e.ExitCode != nil:
		return fmt.Sprintf("exit %d: %s", *e.ExitCode, call)
	case e.Outcome == event.Failed:
		return "failed: " + call
	case e.Partial || e.ID == "":
		return call
	}
	return ""
}
