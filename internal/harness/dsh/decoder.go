package dsh

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A decoder turns one session's records into events.
type decoder struct {
	session  harness.Session // what the records have told of it
	subagent bool
	sink     func(event.Event)

	at      time.Time
	open    []event.Event     // the calls that await their results
	asked   map[string]string // the call that each approval is for
	summary string            // of the compaction under way
}

func (d *decoder) emit(e event.Event) {
	e.Time = d.at
	d.sink(e)
}

func (d *decoder) take(r *record) {
	if r.Type == "session" && r.CreatedAt > 0 && d.session.ID == "" {
		d.session.ID, d.session.Dir, d.subagent = r.ID, r.Dir, r.Origin == "subagent"
	}
	if r.Type == "assistant/chunk" || r.Surface.Kind() == '{' {
		return
	}
	if r.Time > 0 {
		d.at = time.UnixMilli(r.Time).UTC()
	}
	p := jsonl.As[payload](r.Data)
	switch r.Type {
	case "session/title":
		d.session.Title = harness.Title(p.Title)
	case "request/context":
		d.session.Model = cmp.Or(p.Model, d.session.Model)
	case "user/message":
		if p.Source.Kind == "user" {
			d.prompt(p.Content.of("text"))
		}
	case "command/run":
		// A goal's objective is typed nowhere else.
		if objective := strings.TrimSpace(p.Args); p.Name == "goal" && !slices.Contains([]string{"", "pause", "resume", "clear"}, objective) {
			d.prompt("/goal " + objective)
		}
	case "assistant/message":
		d.reply(&p)
	case "tool/call":
		d.open = append(d.open, begin(p.CallID, p.Name, p.Arguments, d.session.Dir))
	case "approval/asked":
		d.asked = map[string]string{p.ID: p.CallID}
	case "approval/decided":
		if i := d.find(d.asked[p.ID]); i >= 0 && p.Outcome != "allowed-once" {
			d.open[i].Outcome = event.NotRun
		}
	case "tool/result":
		d.results(&p)
	case "todo/write":
		plan := event.Event{Kind: event.Plan}
		for _, todo := range p.Todos {
			plan.Todos = append(plan.Todos, event.Todo{Text: todo.Content, Status: todo.Status})
		}
		d.emit(plan)
	case "compaction/summary":
		d.summary = p.Summary.of("text")
		d.spend(p.Usage, 0)
	case "compaction/end":
		d.compacted(&p)
	case "turn/end":
		d.flush()
		if end := jsonl.As[ending](p.Reason); end.Kind == "error" {
			d.emit(event.Event{Kind: event.Error, Text: end.Error.Message})
		}
	}
}

func (d *decoder) prompt(typed string) {
	if typed != "" && !d.subagent {
		d.session.Title = cmp.Or(d.session.Title, harness.Title(typed))
		d.emit(event.Event{Kind: event.Prompt, Text: typed})
	}
}

func (d *decoder) reply(p *payload) {
	d.session.Model = cmp.Or(p.Message.Source.Model, d.session.Model)
	if thought := p.Message.Content.of("reasoning"); thought != "" {
		d.emit(event.Event{Kind: event.Reasoning, Text: thought})
	}
	if said := p.Message.Content.of("text"); said != "" {
		d.emit(event.Event{Kind: event.Message, Text: said})
	}
	d.spend(p.Usage, 1)
}

func (d *decoder) spend(u *usage, turns int64) {
	if u != nil {
		d.emit(event.Event{Kind: event.Usage, Usage: &event.Tokens{
			Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Reasoning: u.Reasoning, Turns: turns,
		}})
	}
}

func (d *decoder) results(p *payload) {
	for _, result := range p.Message.Content {
		if i := d.find(result.CallID); i >= 0 {
			for _, e := range finish(d.open[i], result, jsonl.As[failure](p.Error).Code) {
				d.emit(e)
			}
			d.open = slices.Delete(d.open, i, i+1)
		}
	}
}

// compacted reports a compaction that succeeded. One that was asked for belongs
// to no turn.
func (d *decoder) compacted(p *payload) {
	e := event.Event{Kind: event.Compaction, Trigger: event.Manual, Text: d.summary}
	if p.Turn != nil {
		e.Trigger = event.Auto
	}
	d.summary = ""
	if len(p.Error) == 0 {
		d.emit(e)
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
	d.open = nil
}
