package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// A Emitter is told what a transcript says, and emits the events that stand.
type Emitter struct {
	harness.Session
	Hidden  bool // it is a subagent's session, or an empty one
	Skipped int

	// MetadataOnly says that the events are not wanted, only the facts above.
	MetadataOnly bool
	// ListDir is the folder whose sessions are being listed, if any.
	ListDir string
	// KeepIDs leaves the calls their ids, to pair them with those of a live stream.
	KeepIDs bool

	// These describe the record in hand.
	Rewound, Subagent bool
	now               time.Time

	sink         func(event.Event)
	pendingCalls []*Call // those that have no result yet
	position     int
	rewoundAt    []bool // by position
}

// NewEmitter returns the log of a session, which passes events to emit.
func NewEmitter(s harness.Session, emit func(event.Event)) *Emitter {
	return &Emitter{Session: s, sink: emit}
}

// SetTime sets the time of the events that follow, unless t is zero.
func (em *Emitter) SetTime(t time.Time) { em.now = cmp.Or(t, em.now) }

// SetTitle sets the session's own title, unless it is blank.
func (em *Emitter) SetTitle(title string) { em.Title = cmp.Or(harness.Title(title), em.Title) }

// FillSession gives s what the log has learned of its session.
func (em *Emitter) FillSession(s *harness.Session) {
	s.ID, s.Dir, s.Model, s.Title = cmp.Or(em.ID, s.ID), cmp.Or(em.Dir, s.Dir), cmp.Or(em.Model, s.Model), cmp.Or(em.Title, s.Title)
}

// Emit emits e, unless it was rewound and is only words.
func (em *Emitter) Emit(e event.Event) {
	if em.Rewound && e.Kind != event.Command && e.Kind != event.Edit && e.Kind != event.Compaction {
		return
	}
	if e.Kind == event.Prompt {
		// Harnesses add their notes in this form, and so does our ACP driver.
		e.Text = TrimElement(e.Text, "system-reminder")
		if e.Text == "" {
			return
		}
		em.Title = cmp.Or(em.Title, harness.Title(e.Text))
	}
	if !em.KeepIDs {
		e.ID = ""
	}
	// The person's answer is theirs even when a subagent asked for it.
	e.Time, e.Subagent = cmp.Or(e.Time, em.now), (e.Subagent || em.Subagent) && !e.Reply
	e.Path = harness.Resolve(em.Dir, e.Path)
	em.sink(e)
}

// TrimElement returns a prompt without the elements of a name that begin or end it.
func TrimElement(prompt, element string) string {
	opening, closing := "<"+element+">", "</"+element+">"
	for {
		prompt = strings.TrimSpace(prompt)
		switch {
		case strings.HasPrefix(prompt, opening) && strings.Contains(prompt, closing):
			_, prompt, _ = strings.Cut(prompt, closing)
		case strings.HasSuffix(prompt, closing) && strings.LastIndex(prompt, opening) >= 0:
			prompt = prompt[:strings.LastIndex(prompt, opening)]
		default:
			return prompt
		}
	}
}

// EmitText tells of text, unless it is blank.
func (em *Emitter) EmitText(kind event.Kind, text string) {
	em.emitUnlessBlank(event.Event{Kind: kind, Text: text})
}

// EmitReply tells of the person's answer, or their words on refusing a call.
func (em *Emitter) EmitReply(text string) {
	em.emitUnlessBlank(event.Event{Kind: event.Prompt, Reply: true, Text: text})
}

// EmitSubagentMessage tells of a subagent's last word, or of the task that one was given.
func (em *Emitter) EmitSubagentMessage(text string) {
	em.emitUnlessBlank(event.Event{Kind: event.Message, Subagent: true, Text: text})
}

func (em *Emitter) emitUnlessBlank(e event.Event) {
	if strings.TrimSpace(e.Text) != "" {
		em.Emit(e)
	}
}

// EmitSubagentEvent takes an event of a subagent's own transcript, of which only the work
// and the person's answers are told.
func (em *Emitter) EmitSubagentEvent(e event.Event) {
	e.Subagent = true
	if e.Kind == event.Command || e.Kind == event.Edit || e.Reply {
		em.Emit(e)
	}
}

// Position returns the number of the record in hand.
func (em *Emitter) Position() int { return em.position }

// MarkRewound notes that the records between two positions, inclusive, were rewound.
func (em *Emitter) MarkRewound(first, last int) {
	if !em.MetadataOnly {
		return // the rehearsal has found them all
	}
	em.rewoundAt = append(em.rewoundAt, make([]bool, max(last+1-len(em.rewoundAt), 0))...)
	for i := first; i <= last; i++ {
		em.rewoundAt[i] = true
	}
}

// AddCall notes a call whose result is in a later record.
func (em *Emitter) AddCall(id string, c *Call) {
	if earlier := em.RemoveCall(id); earlier != nil {
		em.EmitResult(earlier, event.Unknown, "")
	}
	if len(em.pendingCalls) == maxPendingCalls {
		em.FlushCalls()
	}
	c.ID, c.Subagent, c.rewound = id, c.Subagent || em.Subagent, em.Rewound
	em.pendingCalls = append(em.pendingCalls, c)
}

// RemoveCall returns the call that was begun with an id, once, or nil.
func (em *Emitter) RemoveCall(id string) *Call {
	i := slices.IndexFunc(em.pendingCalls, func(c *Call) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	c := em.pendingCalls[i]
	em.pendingCalls = slices.Delete(em.pendingCalls, i, i+1)
	return c
}

// FlushCalls tells of the calls that have no result, as of unknown outcome.
func (em *Emitter) FlushCalls() {
	for _, c := range em.pendingCalls {
		if !c.rewound || c.Kind != event.ToolCall {
			em.EmitResult(c, event.Unknown, "")
		}
	}
	em.pendingCalls = nil
}
