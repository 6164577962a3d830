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

	// These describe the record in hand.
	now      time.Time
	dir      string
	subagent bool

	calls map[string]waiting // by tool-use id
	count int
	todos todoList
}

// A waiting call has no outcome yet.
type waiting struct {
	*call
	order int
}

func newDecoder(sink func(event.Event)) *decoder {
	return &decoder{sink: sink, calls: map[string]waiting{}}
}

func (d *decoder) emit(e event.Event) {
	e.Time, e.Subagent = d.now, e.Subagent || d.subagent
	d.sink(e)
}

// say reports text, unless it is blank.
func (d *decoder) say(kind event.Kind, s string) {
	if strings.TrimSpace(s) != "" && s != "(no content)" {
		d.emit(event.Event{Kind: kind, Text: s})
	}
}

// assistant decodes a reply of the model. What a subagent says along the way is
// left out: its report is what counts.
func (d *decoder) assistant(blocks content) {
	for _, b := range blocks {
		switch {
		case b.Type == "tool_use":
			d.begin(b)
		case d.subagent:
		case b.Type == "text":
			d.say(event.Message, b.Text)
		case b.Type == "thinking":
			d.say(event.Reasoning, b.Thinking)
		}
	}
}

func (d *decoder) begin(b block) {
	if earlier, reused := d.calls[b.ID]; reused {
		d.abandon(earlier.call)
	}
	c := newCall(b.Name, b.Input, d.dir)
	c.ID, c.Subagent = b.ID, d.subagent
	d.count++
	d.calls[b.ID] = waiting{c, d.count}
	if c.Kind == event.Command || c.Kind == event.ToolCall && c.input.Todos == nil && c.input.Subject == "" && c.input.TaskID == nil {
		preview := c.Event
		preview.Partial = true
		d.emit(preview)
	}
}

// result decodes the result of a call. Refused marks one that is known not to
// have run, whatever its text says.
func (d *decoder) result(b block, detail *detail, refused bool) {
	w, known := d.calls[b.ToolUseID]
	if !known {
		return
	}
	output := b.Content.text()
	w.task = jsonl.As[string](detail.Background)
	if w.task != "" && w.Kind == event.Command {
		return // notify has the outcome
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
	case !b.IsError && isReport(w.tool, detail):
		d.emit(e)
		d.report(slices.DeleteFunc(slices.Clone(b.Content), func(b block) bool { return strings.HasPrefix(b.Text, "agentId: ") }).text())
		return
	default:
		e.Output = text.CutMiddle(output, maxOutput)
	}
	d.emit(e)
}

// isReport reports whether a result is a subagent's last word, and not the
// notice that it has been started.
func isReport(tool string, d *detail) bool {
	return (tool == "Agent" || tool == "Task") && cmp.Or(jsonl.As[string](d.Status), "completed") == "completed"
}

func (d *decoder) report(s string) {
	s = strings.TrimSpace(s)
	if s != "" {
		d.emit(event.Event{Kind: event.Message, Subagent: true, Text: s})
	}
}

// notify ends the command that went to the background as a task.
func (d *decoder) notify(task, status, summary string) {
	for id, w := range d.calls {
		if w.task == "" || w.task != task {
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

// flush reports the calls that have no result, and with all, those that are in
// the background too.
func (d *decoder) flush(all bool) {
	for _, w := range slices.SortedFunc(maps.Values(d.calls), func(a, b waiting) int { return a.order - b.order }) {
		if all || w.task == "" {
			delete(d.calls, w.ID)
			d.abandon(w.call)
		}
	}
}

func (d *decoder) abandon(c *call) {
	e := c.Event
	e.Time, e.Outcome = d.now, event.Unknown
	if c.tool == "TodoWrite" && !c.Subagent && d.todos.apply(c, "", nil) {
		e = event.Event{Kind: event.Plan, Time: d.now, Todos: slices.Clone(d.todos.todos)}
	} else if e.Kind == event.Plan && e.Text == "" {
		return
	}
	d.sink(e)
}

func trigger(s string) event.Trigger {
	if t := event.Trigger(s); t == event.Auto || t == event.Manual {
		return t
	}
	return event.UnknownTrigger
}
