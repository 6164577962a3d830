package gemini

import (
	"cmp"
	"hash/maphash"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness/transcript"
)

// messageState records which parts of a message have been emitted. The transcript may
// repeat the message with more parts.
type messageState struct {
	position    int // the position of its first record
	textEmitted bool
	thoughts    int
	calls       map[string]bool // by call id: whether the call has ended
}

type decoder struct {
	*transcript.Emitter
	session, project string
	isSubagent       bool // another agent wrote the prompts
	hasPrompt        bool

	messages   map[string]*messageState
	lastAnswer int    // the position of the latest answer that ended a turn
	failedTurn [2]int // first and last position of a failed turn; it counts as rewound only if another prompt follows

	// When Gemini CLI rebuilds the history, it repeats the messages with new ids.
	rebuilding bool
	seed       maphash.Seed
	seenTexts  map[uint64]bool
}

func newDecoder(em *transcript.Emitter) transcript.Decoder[record] {
	return &decoder{Emitter: em, isSubagent: isSubagentDocument(em.Path), messages: map[string]*messageState{}, seed: maphash.MakeSeed(), seenTexts: map[uint64]bool{}}
}

// Finish hides subagent sessions and empty sessions. Gemini CLI creates a file every
// time it starts.
func (d *decoder) Finish() { d.Hidden = d.isSubagent || !d.hasPrompt }

func (d *decoder) Decode(r *record) {
	d.SetTime(r.Started.Time)
	d.SetTitle(r.Summary)
	d.session, d.project, d.isSubagent = cmp.Or(d.session, r.Session), cmp.Or(d.project, r.Project), d.isSubagent || r.Kind == "subagent"
	if d.ID == "" && d.session != "" && d.project != "" {
		d.ID, d.Dir = d.session, cmp.Or(d.Dir, findWorkDir(d.Path, d.project, d.ListDir))
	}
	switch {
	case r.RewindTo != "":
		d.rewind(r.RewindTo)
	case r.Set != nil:
		d.SetTitle(r.Set.Summary)
		for i := range r.Set.Messages {
			d.rebuilding = true
			d.decodeMessage(&r.Set.Messages[i])
		}
		d.rebuilding = false
	case r.Patch != nil:
		d.rebuilding = false
	case r.Type != "":
		d.rebuilding = d.rebuilding && r.Model == "" // only a new reply has a model
		d.decodeMessage(&r.message)
	}
}

// rewind marks a message and all later ones as rewound. Gemini CLI also rewinds a turn
// whose request failed, for example when the quota ran out. The user still wants that
// prompt done, so it is kept until they type another.
func (d *decoder) rewind(id string) {
	switch first := d.messages[id]; {
	case first == nil:
	case d.lastAnswer < first.position:
		d.failedTurn = [2]int{cmp.Or(min(d.failedTurn[0], first.position), first.position), d.Position()}
	default:
		d.MarkRewound(first.position, d.Position())
	}
}

func (d *decoder) decodeMessage(m *message) {
	d.SetTime(m.Time.Time)
	p := d.messages[m.ID]
	if p == nil || m.ID == "" {
		p = &messageState{position: d.Position()}
		d.messages[m.ID] = p
		if m.Type == "gemini" {
			d.FlushCalls()
		}
	}
	switch m.Type {
	case "user":
		d.decodeResults(m.Content)
		d.emitTextOnce(p, event.Prompt, cmp.Or(m.Display.UserText(), dropBuiltinCommand(m.Content.UserText())))
	case "gemini":
		d.decodeReply(m, p)
	case "error":
		d.emitTextOnce(p, event.Error, m.Content.Text())
	}
}

// dropBuiltinCommand returns "" if input is a built-in slash command, and otherwise
// input. A custom command does not match, because it is stored in its expanded form.
func dropBuiltinCommand(input string) string {
	if strings.HasPrefix(input, "/") && !strings.ContainsAny(input[1:], "/. \n") {
		return ""
	}
	return input
}

// emitTextOnce emits a message's text, unless it was already emitted.
func (d *decoder) emitTextOnce(p *messageState, kind event.Kind, s string) {
	if p.textEmitted || strings.TrimSpace(s) == "" {
		return
	}
	key := maphash.String(d.seed, s)
	repeated := d.rebuilding && (d.seenTexts[key] || s == "Got it. Thanks for the additional context!")
	p.textEmitted, d.seenTexts[key] = true, true
	summary, isSummary := CompactionSummary(s)
	switch {
	case repeated:
	case kind != event.Prompt:
		d.EmitText(kind, s)
	case isSummary:
		d.rebuilding = true
		d.Emit(event.Event{Kind: event.Compaction, Trigger: event.UnknownTrigger, Text: summary})
	case d.isSubagent:
		d.EmitSubagentPrompt(s)
	default:
		d.MarkRewound(d.failedTurn[0], d.failedTurn[1])
		d.failedTurn, d.hasPrompt = [2]int{}, true
		d.EmitText(kind, s)
	}
}

func (d *decoder) decodeReply(m *message, p *messageState) {
	d.Model = cmp.Or(m.Model, d.Model)
	d.EmitResponse(m.ID, d.Model, Usage(m.Tokens).Tokens())
	for ; p.thoughts < len(m.Thoughts); p.thoughts++ {
		thought := m.Thoughts[p.thoughts]
		d.EmitText(event.Reasoning, strings.TrimSpace(thought.Subject+"\n"+thought.Description))
	}
	d.emitTextOnce(p, event.Message, m.Content.Text())
	if len(m.Calls) == 0 && p.textEmitted {
		d.lastAnswer = d.Position()
	} else {
		d.lastAnswer = min(d.lastAnswer, p.position-1)
	}
	for _, c := range m.Calls {
		if p.calls == nil {
			p.calls = map[string]bool{}
		}
		ended, started := p.calls[c.ID]
		if !started {
			StartCall(d.Emitter, c.FunctionCall)
		}
		p.calls[c.ID] = ended || c.Status == "success" || c.Status == "error" || c.Status == "cancelled"
		if p.calls[c.ID] && !ended {
			d.SetTime(c.Time.Time)
			FinishCall(d.Emitter, c.ID, Result{Status: c.Status, Parts: c.Result, Display: c.Display})
		}
	}
}

// decodeResults finishes calls from the function responses in a user message. This is
// needed when the message with the call is not written again, for example after the
// user refused the call.
func (d *decoder) decodeResults(content Parts) {
	for _, part := range content {
		if part.Response != nil {
			FinishCall(d.Emitter, part.Response.ID, Result{Parts: Parts{part}})
		}
	}
}
