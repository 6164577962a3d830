package pi

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/event"
)

// A decoder turns messages into events.
type decoder struct {
	dir  string
	emit func(event.Event)
	open []event.Event // the calls that await their results
}

func (d *decoder) take(m *message) {
	switch m.Role {
	case "user":
		if typed := m.prompt(); typed != "" {
			d.flush()
			d.emit(event.Event{Kind: event.Prompt, Text: typed})
		}
	case "assistant":
		d.flush()
		d.reply(m)
	case "toolResult":
		if i := d.find(m.CallID); i >= 0 {
			for _, e := range finish(d.open[i], m, d.dir) {
				d.emit(e)
			}
			d.open = slices.Delete(d.open, i, i+1)
		}
	}
}

func (d *decoder) reply(m *message) {
	for _, p := range m.Content {
		switch {
		case p.Type == "thinking" && strings.TrimSpace(p.Text) != "":
			d.emit(event.Event{Kind: event.Reasoning, Text: p.Text})
		case p.Type == "text" && strings.TrimSpace(p.Text) != "":
			d.emit(event.Event{Kind: event.Message, Text: p.Text})
		case p.Type == "toolCall":
			call := begin(p, d.dir)
			// Pi runs none of the calls of a reply that was cut short.
			if m.StopReason == "aborted" || m.StopReason == "error" {
				call.Outcome = event.NotRun
			}
			d.open = append(d.open, call)
		}
	}
	if m.Usage != (usage{}) {
		d.emit(m.Usage.event())
	}
	if m.StopReason == "error" {
		d.emit(event.Event{Kind: event.Error, Text: m.Error})
	}
}

func (d *decoder) find(id string) int {
	return slices.IndexFunc(d.open, func(e event.Event) bool { return e.ID == id })
}

// flush reports the calls whose results will never come.
func (d *decoder) flush() {
	for _, call := range d.open {
		call.Outcome = cmp.Or(call.Outcome, event.Unknown)
		d.emit(call)
	}
	d.open = d.open[:0]
}
