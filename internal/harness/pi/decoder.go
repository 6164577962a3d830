package pi

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/event"
)

// A decoder turns messages into events.
type decoder struct {
	dir          string
	emit         func(event.Event)
	pendingCalls []event.Event // calls that have no result yet
}

func (d *decoder) decode(m *message) {
	switch m.Role {
	case "user":
		d.emitPrompt(m.prompt())
	case "assistant":
		d.flushCalls()
		d.emitReply(m)
	case "toolResult":
		if i := d.callIndex(m.CallID); i >= 0 {
			for _, e := range resultEvents(d.pendingCalls[i], m, d.dir) {
				d.emit(e)
			}
			d.pendingCalls = slices.Delete(d.pendingCalls, i, i+1)
		}
	}
}

func (d *decoder) emitPrompt(input string) {
	if input != "" {
		d.flushCalls()
		d.emit(event.Event{Kind: event.Prompt, Text: input})
	}
}

func (d *decoder) emitReply(m *message) {
	for _, p := range m.Content {
		switch {
		case p.Type == "thinking" && strings.TrimSpace(p.Text) != "":
			d.emit(event.Event{Kind: event.Reasoning, Text: p.Text})
		case p.Type == "text" && strings.TrimSpace(p.Text) != "":
			d.emit(event.Event{Kind: event.Message, Text: p.Text})
		case p.Type == "toolCall":
			call := callEvent(p, d.dir)
			// Pi does not run the calls of a reply that was aborted or failed.
			if m.StopReason == "aborted" || m.StopReason == "error" {
				call.Outcome = event.NotRun
			}
			d.pendingCalls = append(d.pendingCalls, call)
		}
	}
	if m.Usage != (usage{}) {
		d.emit(m.Usage.event())
	}
	if m.StopReason == "error" {
		d.emit(event.Event{Kind: event.Error, Text: m.Error})
	}
}

func (d *decoder) callIndex(id string) int {
	return slices.IndexFunc(d.pendingCalls, func(e event.Event) bool { return e.ID == id })
}

// flushCalls emits the pending calls, which will not get a result any more.
func (d *decoder) flushCalls() {
	for _, call := range d.pendingCalls {
		call.Outcome = cmp.Or(call.Outcome, event.Unknown)
		d.emit(call)
	}
	d.pendingCalls = d.pendingCalls[:0]
}
