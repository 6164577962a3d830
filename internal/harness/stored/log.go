package stored

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// A Log is told what a transcript says, and emits the events that stand.
type Log struct {
	harness.Session
	Unlisted bool // it is a subagent's session, or an empty one
	Skipped  int

	// Skimming says that the events are not wanted, only the facts above.
	Skimming bool
	// Sought is the folder whose sessions are being listed, if any.
	Sought string
	// KeepIDs leaves the calls their ids, to pair them with those of a live stream.
	KeepIDs bool

	// These describe the record in hand.
	Rewound, Subagent bool
	now               time.Time

	emit     func(event.Event)
	calls    []*Call // those that have no result yet
	position int
	undone   []bool // by position
}

// NewLog returns the log of a session, which passes events to emit.
func NewLog(s harness.Session, emit func(event.Event)) *Log { return &Log{Session: s, emit: emit} }

// At sets the time of the events that follow, unless t is zero.
func (l *Log) At(t time.Time) { l.now = cmp.Or(t, l.now) }

// Name sets the session's own title, unless it is blank.
func (l *Log) Name(title string) { l.Title = cmp.Or(harness.Title(title), l.Title) }

// Complete gives s what the log has learned of its session.
func (l *Log) Complete(s *harness.Session) {
	s.ID, s.Dir, s.Model, s.Title = cmp.Or(l.ID, s.ID), cmp.Or(l.Dir, s.Dir), cmp.Or(l.Model, s.Model), cmp.Or(l.Title, s.Title)
}

// Tell emits e, unless it was rewound and is only words.
func (l *Log) Tell(e event.Event) {
	if l.Rewound && e.Kind != event.Command && e.Kind != event.Edit && e.Kind != event.Compaction {
		return
	}
	if e.Kind == event.Prompt {
		// Harnesses add their notes in this form, and so does our ACP driver.
		e.Text = Without(e.Text, "system-reminder")
		if e.Text == "" {
			return
		}
		l.Title = cmp.Or(l.Title, harness.Title(e.Text))
	}
	if !l.KeepIDs {
		e.ID = ""
	}
	// The person's answer is theirs even when a subagent asked for it.
	e.Time, e.Subagent = cmp.Or(e.Time, l.now), (e.Subagent || l.Subagent) && !e.Reply
	e.Path = harness.Resolve(l.Dir, e.Path)
	l.emit(e)
}

// Without returns a prompt without the elements of a name that begin or end it.
func Without(prompt, element string) string {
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

// Say tells of text, unless it is blank.
func (l *Log) Say(kind event.Kind, text string) { l.tellText(event.Event{Kind: kind, Text: text}) }

// Reply tells of the person's answer, or their words on refusing a call.
func (l *Log) Reply(text string) {
	l.tellText(event.Event{Kind: event.Prompt, Reply: true, Text: text})
}

// Report tells of a subagent's last word, or of the task that one was given.
func (l *Log) Report(text string) {
	l.tellText(event.Event{Kind: event.Message, Subagent: true, Text: text})
}

func (l *Log) tellText(e event.Event) {
	if strings.TrimSpace(e.Text) != "" {
		l.Tell(e)
	}
}

// Delegated takes an event of a subagent's own transcript, of which only the work
// and the person's answers are told.
func (l *Log) Delegated(e event.Event) {
	e.Subagent = true
	if e.Kind == event.Command || e.Kind == event.Edit || e.Reply {
		l.Tell(e)
	}
}

// Position returns the number of the record in hand.
func (l *Log) Position() int { return l.position }

// Undo notes that the records between two positions, inclusive, were rewound.
func (l *Log) Undo(first, last int) {
	if !l.Skimming {
		return // the rehearsal has found them all
	}
	l.undone = append(l.undone, make([]bool, max(last+1-len(l.undone), 0))...)
	for i := first; i <= last; i++ {
		l.undone[i] = true
	}
}

// Begin notes a call whose result is in a later record.
func (l *Log) Begin(id string, c *Call) {
	if earlier := l.End(id); earlier != nil {
		l.Settle(earlier, event.Unknown, "")
	}
	if len(l.calls) == maxOpen {
		l.Abandon()
	}
	c.ID, c.Subagent, c.rewound = id, c.Subagent || l.Subagent, l.Rewound
	l.calls = append(l.calls, c)
}

// End returns the call that was begun with an id, once, or nil.
func (l *Log) End(id string) *Call {
	i := slices.IndexFunc(l.calls, func(c *Call) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	c := l.calls[i]
	l.calls = slices.Delete(l.calls, i, i+1)
	return c
}

// Abandon tells of the calls that have no result, as of unknown outcome.
func (l *Log) Abandon() {
	for _, c := range l.calls {
		if !c.rewound || c.Kind != event.ToolCall {
			l.Settle(c, event.Unknown, "")
		}
	}
	l.calls = nil
}
