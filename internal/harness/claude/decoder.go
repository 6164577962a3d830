package claude

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/text"
)

// A decoder turns the messages of a stream or a transcript into events. A call is
// reported once, when its outcome is known.
type decoder struct {
	sink func(event.Event)

	// These describe the current record.
	now      time.Time
	dir      string
	subagent bool

	calls     map[string]pendingCall // by tool-use id
	callCount int
	todos     todoList
}

// A pendingCall is a call that has no outcome yet.
type pendingCall struct {
	*call
	order int
}

func newDecoder(sink func(event.Event)) *decoder {
	return &decoder{sink: sink, calls: map[string]pendingCall{}}
}

func (d *decoder) emit(e event.Event) {
	e.Time, e.Subagent = d.now, e.Subagent || d.subagent
	d.sink(e)
}

// emitText emits a text event, unless the text is blank.
func (d *decoder) emitText(kind event.Kind, s string) {
	if strings.TrimSpace(s) != "" && s != "(no content)" {
		d.emit(event.Event{Kind: kind, Text: s})
	}
}

// handleAssistant decodes a reply from the model. It leaves out a subagent's text, because
// only the subagent's final report matters.
func (d *decoder) handleAssistant(blocks content) {
	for _, b := range blocks {
		switch {
		case b.Type == "tool_use":
			d.startCall(b)
		case d.subagent:
		case b.Type == "text":
			d.emitText(event.Message, b.Text)
		case b.Type == "thinking":
			d.emitText(event.Reasoning, b.Thinking)
		}
	}
}

func (d *decoder) startCall(b block) {
	if earlier, reused := d.calls[b.ID]; reused {
		d.emitUnfinished(earlier.call)
	}
	c := newCall(b.Name, b.Input, d.dir)
	c.ID, c.Subagent = b.ID, d.subagent
	d.callCount++
	d.calls[b.ID] = pendingCall{c, d.callCount}
	if c.Kind == event.Command || c.Kind == event.ToolCall && c.input.Todos == nil && c.input.Subject == "" && c.input.TaskID == nil {
		preview := c.Event
		preview.Partial = true
		d.emit(preview)
	}
}

// handleToolResult decodes the result of a call. If refused is true, the call did not run,
// whatever the result's text says.
func (d *decoder) handleToolResult(b block, detail *resultDetail, refused bool) {
	w, known := d.calls[b.ToolUseID]
	if !known {
		return
	}
	output := b.Content.text()
	w.taskID = jsonl.As[string](detail.BackgroundTaskID)
	if w.taskID != "" && w.Kind == event.Command {
		return // finishBackgroundTask reports the outcome later
	}
	delete(d.calls, b.ToolUseID)
	e := w.Event
	e.Outcome, e.ExitCode = w.outcome(output, b.IsError, detail)
	if refused {
		e.Outcome, e.ExitCode = event.NotRun, nil
	}
	switch {
	case e.Kind == event.Plan:
		e.Text = cmp.Or(jsonl.As[string](detail.Plan), e.Text)
		if e.Text == "" {
			return
		}
	case e.Kind == event.Edit && !b.IsError:
		e.Diff = detail.diff()
	case !b.IsError && !e.Subagent && d.todos.apply(w.call, output, detail):
		e = event.Event{Kind: event.Plan, Todos: slices.Clone(d.todos.todos)}
	case !b.IsError && isSubagentReport(w.tool, detail):
		d.emit(e)
		d.emitSubagentReport(slices.DeleteFunc(slices.Clone(b.Content), func(b block) bool { return strings.HasPrefix(b.Text, "agentId: ") }).text())
		return
	default:
		e.Output = text.CutMiddle(output, maxOutput)
	}
	d.emit(e)
}

// isSubagentReport reports whether a result is a subagent's final report, rather than the
// notice that the subagent has started.
func isSubagentReport(tool string, d *resultDetail) bool {
	return (tool == "Agent" || tool == "Task") && cmp.Or(jsonl.As[string](d.Status), "completed") == "completed"
}

func (d *decoder) emitSubagentReport(s string) {
	s = strings.TrimSpace(s)
	if s != "" {
		d.emit(event.Event{Kind: event.Message, Subagent: true, Text: s})
	}
}

// finishBackgroundTask emits the outcome of the command that ran as a background task.
func (d *decoder) finishBackgroundTask(task, status, summary string) {
	for id, w := range d.calls {
		if w.taskID == "" || w.taskID != task {
			continue
		}
		delete(d.calls, id)
		e := w.Event
		e.Output, e.Outcome = summary, event.Unknown
		switch status {
		case "completed":
			e.Outcome = event.OK
		case "failed":
			e.Outcome = event.Failed
		}
		if i := strings.LastIndex(summary, "exit code "); i >= 0 {
			if code, err := strconv.Atoi(strings.TrimRight(summary[i+len("exit code "):], ").")); err == nil {
				e.ExitCode = &code
			}
		}
		d.emit(e)
	}
}

// flush emits the calls that have no result. It includes background calls only if all is
// true.
func (d *decoder) flush(all bool) {
	for _, w := range slices.SortedFunc(maps.Values(d.calls), func(a, b pendingCall) int { return a.order - b.order }) {
		if all || w.taskID == "" {
			delete(d.calls, w.ID)
			d.emitUnfinished(w.call)
		}
	}
}

func (d *decoder) emitUnfinished(c *call) {
	e := c.Event
	e.Time, e.Outcome, e.Running = d.now, event.Unknown, c.taskID != ""
	if c.tool == "TodoWrite" && !c.Subagent && d.todos.apply(c, "", nil) {
		e = event.Event{Kind: event.Plan, Time: d.now, Todos: slices.Clone(d.todos.todos)}
	} else if e.Kind == event.Plan && e.Text == "" {
		return
	}
	d.sink(e)
}

func parseTrigger(s string) event.Trigger {
	if t := event.Trigger(s); t == event.Auto || t == event.Manual {
		return t
	}
	return event.UnknownTrigger
}
