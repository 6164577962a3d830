package dsh

import (
	"cmp"
	"slices"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A decoder turns one session's records into events.
type decoder struct {
	session  harness.Session // metadata collected from the records
	subagent bool
	sink     func(event.Event)

	now           time.Time
	pendingCalls  []event.Event     // calls that have no result yet
	approvalCalls map[string]string // maps an approval's id to its call's id
	summary       string            // of the compaction in progress
}

func (d *decoder) emit(e event.Event) {
	e.Time = d.now
	d.sink(e)
}

func (d *decoder) decode(r *record) {
	if r.Type == "session" && r.CreatedAt > 0 && d.session.ID == "" {
		d.session.ID, d.session.Dir, d.subagent = r.ID, r.Dir, r.Origin == "subagent"
	}
	if r.Type == "assistant/chunk" || r.Surface.Kind() == '{' {
		return
	}
	if r.Time > 0 {
		d.now = time.UnixMilli(r.Time).UTC()
	}
	p := jsonl.As[payload](r.Data)
	switch r.Type {
	case "session/title":
		d.session.Title = harness.Title(p.Title)
	case "request/context":
		d.session.Model = cmp.Or(p.Model, d.session.Model)
	case "user/message":
		if p.Source.Kind == "user" {
			d.emitPrompt(harness.TrimElements(p.Content.textOfType("text"), "system-reminder"))
		}
	case "command/run":
		// The objective of a goal is not stored as a user message, so emit it as a prompt here.
		if p.Name == "goal" {
			d.emitPrompt(harness.CommandRequest("/goal " + p.Args))
		}
	case "assistant/message":
		d.emitReply(&p)
	case "tool/call":
		d.pendingCalls = append(d.pendingCalls, callEvent(p.CallID, p.Name, p.Arguments, d.session.Dir))
	case "approval/asked":
		d.approvalCalls = map[string]string{p.ID: p.CallID}
	case "approval/decided":
		if i := d.callIndex(d.approvalCalls[p.ID]); i >= 0 && p.Outcome != "allowed-once" {
			d.pendingCalls[i].Outcome = event.NotRun
		}
	case "tool/result":
		d.emitResults(&p)
	case "todo/write":
		plan := event.Event{Kind: event.Plan}
		for _, todo := range p.Todos {
			plan.Todos = append(plan.Todos, event.Todo{Text: todo.Content, Status: todo.Status})
		}
		d.emit(plan)
	case "compaction/summary":
		d.summary = p.Summary.textOfType("text")
		d.emitUsage(p.Usage, 0)
	case "compaction/end":
		d.emitCompaction(&p)
	case "turn/end":
		d.flushCalls()
		if end := jsonl.As[endReason](p.Reason); end.Kind == "error" {
			d.emit(event.Event{Kind: event.Error, Text: end.Error.Message})
		}
	}
}

func (d *decoder) emitPrompt(input string) {
	if input != "" && !d.subagent {
		d.session.Title = cmp.Or(d.session.Title, harness.Title(input))
		d.emit(event.Event{Kind: event.Prompt, Text: input})
	}
}

func (d *decoder) emitReply(p *payload) {
	d.session.Model = cmp.Or(p.Message.Source.Model, d.session.Model)
	if reasoning := p.Message.Content.textOfType("reasoning"); reasoning != "" {
		d.emit(event.Event{Kind: event.Reasoning, Text: reasoning})
	}
	if message := p.Message.Content.textOfType("text"); message != "" {
		d.emit(event.Event{Kind: event.Message, Text: message})
	}
	d.emitUsage(p.Usage, 1)
}

func (d *decoder) emitUsage(u *usage, turns int64) {
	if u != nil {
		d.emit(event.Event{Kind: event.Usage, Usage: &event.Tokens{
			Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Reasoning: u.Reasoning, Turns: turns,
		}})
	}
}

func (d *decoder) emitResults(p *payload) {
	for _, result := range p.Message.Content {
		if i := d.callIndex(result.CallID); i >= 0 {
			for _, e := range resultEvents(d.pendingCalls[i], result, jsonl.As[failure](p.Error).Code) {
				d.emit(e)
			}
			d.pendingCalls = slices.Delete(d.pendingCalls, i, i+1)
		}
	}
}

// emitCompaction emits a compaction if it succeeded. A compaction without a turn
// number is a manual one.
func (d *decoder) emitCompaction(p *payload) {
	e := event.Event{Kind: event.Compaction, Trigger: event.Manual, Text: d.summary}
	if p.Turn != nil {
		e.Trigger = event.Auto
	}
	d.summary = ""
	if len(p.Error) == 0 {
		d.emit(e)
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
	d.pendingCalls = nil
}
