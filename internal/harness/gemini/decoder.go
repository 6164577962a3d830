package gemini

import (
	"cmp"
	"hash/maphash"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/stored"
)

// progress is how much of a message has been told. Each rewriting may add more.
type progress struct {
	position int // of its first record
	said     bool
	thoughts int
	calls    map[string]bool // whether each has ended
}

type decoder struct {
	*stored.Log
	session, project string
	delegated        bool // another agent wrote the prompts
	prompted         bool

	messages map[string]*progress
	answered int    // the position of the latest answer that ended a turn
	retried  [2]int // the positions of a turn that was undone only if another follows

	// A history that is rebuilt repeats its messages under new ids.
	rebuilding bool
	seed       maphash.Seed
	texts      map[uint64]bool
}

func newDecoder(log *stored.Log) stored.Decoder[record] {
	return &decoder{Log: log, delegated: endsAsSubagent(log.Path), messages: map[string]*progress{}, seed: maphash.MakeSeed(), texts: map[uint64]bool{}}
}

// End hides an empty session: Gemini CLI begins a file each time that it starts.
func (d *decoder) End() { d.Unlisted = d.delegated || !d.prompted }

func (d *decoder) Take(r *record) {
	d.At(r.Started.Time)
	d.Name(r.Summary)
	d.session, d.project, d.delegated = cmp.Or(d.session, r.Session), cmp.Or(d.project, r.Project), d.delegated || r.Kind == "subagent"
	if d.ID == "" && d.session != "" && d.project != "" {
		d.ID, d.Dir = d.session, cmp.Or(d.Dir, folderOf(d.Path, d.project, d.Sought))
	}
	switch {
	case r.RewindTo != "":
		d.rewind(r.RewindTo)
	case r.Set != nil:
		d.Name(r.Set.Summary)
		for i := range r.Set.Messages {
			d.rebuilding = true
			d.message(&r.Set.Messages[i])
		}
		d.rebuilding = false
	case r.Patch != nil:
		d.rebuilding = false
	case r.Type != "":
		d.rebuilding = d.rebuilding && r.Model == "" // only a fresh reply names its model
		d.message(&r.message)
	}
}

// rewind takes back a message and all after it. Gemini CLI also does that to a
// turn whose request failed, as when the quota runs out. That prompt is still
// what the person wants, until they type another.
func (d *decoder) rewind(id string) {
	switch first := d.messages[id]; {
	case first == nil:
	case d.answered < first.position:
		d.retried = [2]int{cmp.Or(min(d.retried[0], first.position), first.position), d.Position()}
	default:
		d.Undo(first.position, d.Position())
	}
}

func (d *decoder) message(m *message) {
	d.At(m.Time.Time)
	p := d.messages[m.ID]
	if p == nil || m.ID == "" {
		p = &progress{position: d.Position()}
		d.messages[m.ID] = p
		if m.Type == "gemini" {
			d.Abandon()
		}
	}
	switch m.Type {
	case "user":
		d.results(m.Content)
		d.say(p, event.Prompt, cmp.Or(m.Display.Typed(), ownWords(m.Content.Typed())))
	case "gemini":
		d.reply(m, p)
	case "error":
		d.say(p, event.Error, m.Content.Text())
	}
}

// ownWords leaves out a built-in command, which unlike the person's own has no
// expansion.
func ownWords(typed string) string {
	if strings.HasPrefix(typed, "/") && !strings.ContainsAny(typed[1:], "/. \n") {
		return ""
	}
	return typed
}

// say tells a message's text, once.
func (d *decoder) say(p *progress, kind event.Kind, s string) {
	if p.said || strings.TrimSpace(s) == "" {
		return
	}
	key := maphash.String(d.seed, s)
	repeated := d.rebuilding && (d.texts[key] || s == "Got it. Thanks for the additional context!")
	p.said, d.texts[key] = true, true
	summary, isSummary := Snapshot(s)
	switch {
	case repeated:
	case kind != event.Prompt:
		d.Say(kind, s)
	case isSummary:
		d.rebuilding = true
		d.Tell(event.Event{Kind: event.Compaction, Trigger: event.UnknownTrigger, Text: summary})
	case d.delegated:
		d.Report(s)
	default:
		d.Undo(d.retried[0], d.retried[1])
		d.retried, d.prompted = [2]int{}, true
		d.Say(kind, s)
	}
}

func (d *decoder) reply(m *message, p *progress) {
	d.Model = cmp.Or(m.Model, d.Model)
	for ; p.thoughts < len(m.Thoughts); p.thoughts++ {
		thought := m.Thoughts[p.thoughts]
		d.Say(event.Reasoning, strings.TrimSpace(thought.Subject+"\n"+thought.Description))
	}
	d.say(p, event.Message, m.Content.Text())
	if len(m.Calls) == 0 && p.said {
		d.answered = d.Position()
	} else {
		d.answered = min(d.answered, p.position-1)
	}
	for _, c := range m.Calls {
		if p.calls == nil {
			p.calls = map[string]bool{}
		}
		ended, begun := p.calls[c.ID]
		if !begun {
			Begin(d.Log, c.FunctionCall)
		}
		p.calls[c.ID] = ended || c.Status == "success" || c.Status == "error" || c.Status == "cancelled"
		if p.calls[c.ID] && !ended {
			d.At(c.Time.Time)
			End(d.Log, c.ID, Result{Status: c.Status, Parts: c.Result, Display: c.Display})
		}
	}
}

// results ends the calls whose message was never written again, as one that the
// person refused is not.
func (d *decoder) results(content Parts) {
	for _, part := range content {
		if part.Response != nil {
			End(d.Log, part.Response.ID, Result{Parts: Parts{part}})
		}
	}
}
