package transcript

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// An Emitter collects a session's metadata from a Decoder and forwards its events,
// except those that a rewind removed.
type Emitter struct {
	harness.Session
	Hidden  bool // not listed: it is a subagent's session, or is empty
	Skipped int

	// MetadataOnly is set when the events are discarded and only the fields above are needed.
	MetadataOnly bool
	// ListDir is the folder whose sessions are being listed, if any.
	ListDir string
	// KeepIDs keeps the ids of calls, so that they can be matched with those of a live stream.
	KeepIDs bool
	// OnResponse, if set, receives the usage of each response.
	OnResponse func(event.Event)

	// These describe the current record.
	Rewound, Subagent bool
	now               time.Time

	ctx          context.Context
	sink         func(event.Event)
	pendingCalls []*Call // calls that have no result yet
	position     int
	rewoundAt    []bool // indexed by record position
	firstDir     string // the first folder given to SetDir
	lastPrompt   string
	goal         string // the objective last given to EmitGoal
}

// NewEmitter returns an Emitter for s that passes events to emit.
func NewEmitter(ctx context.Context, s harness.Session, emit func(event.Event)) *Emitter {
	return &Emitter{Session: s, ctx: ctx, sink: emit}
}

// Context returns the context of the read. A Decoder uses it to read the session's other files.
func (em *Emitter) Context() context.Context { return em.ctx }

// SetTime sets the time of the events that follow, unless t is zero.
func (em *Emitter) SetTime(t time.Time) { em.now = cmp.Or(t, em.now) }

// SetTitle sets the session's own title, unless it is blank.
func (em *Emitter) SetTitle(title string) { em.Title = cmp.Or(harness.Title(title), em.Title) }

// SetDir sets the folder in which the session works from now on, unless dir is empty.
func (em *Emitter) SetDir(dir string) {
	em.firstDir, em.Dir = cmp.Or(em.firstDir, dir), cmp.Or(dir, em.Dir)
}

// FillSession copies the non-empty metadata that was collected to s.
func (em *Emitter) FillSession(s *harness.Session) {
	s.ID, s.Model, s.Title = cmp.Or(em.ID, s.ID), cmp.Or(em.Model, s.Model), cmp.Or(em.Title, s.Title)
	s.Dir = cmp.Or(harness.LastDir(em.firstDir, em.Dir), s.Dir)
}

// Emit emits e. For a rewound record it emits only commands, edits and compactions,
// because a rewind does not undo those.
func (em *Emitter) Emit(e event.Event) {
	if em.Rewound && e.Kind != event.Command && e.Kind != event.Edit && e.Kind != event.Compaction {
		return
	}
	if e.Kind == event.Prompt {
		// Harnesses, and our ACP driver, add their own text to a prompt in this element.
		e.Text = harness.TrimElements(e.Text, "system-reminder")
		if e.Text == "" {
			return
		}
		em.Title, em.lastPrompt = cmp.Or(em.Title, harness.Title(e.Text)), e.Text
	}
	if !em.KeepIDs {
		e.ID = ""
	}
	// A user's reply is never marked as a subagent's event, even if a subagent asked for it.
	e.Time, e.Subagent = cmp.Or(e.Time, em.now), (e.Subagent || em.Subagent) && !e.Reply
	e.Path = harness.ResolvePath(em.Dir, e.Path)
	em.sink(e)
}

// EmitText emits an event with text, unless text is blank.
func (em *Emitter) EmitText(kind event.Kind, text string) {
	em.emitUnlessBlank(event.Event{Kind: kind, Text: text})
}

// EmitReply emits the user's answer to a question, or their reason for refusing a call.
func (em *Emitter) EmitReply(text string) {
	em.emitUnlessBlank(event.Event{Kind: event.Prompt, Reply: true, Text: text})
}

// EmitGoal emits a goal's objective as the user's request. A harness repeats the objective
// as the work goes on, and may have stored the command that set it, so it is emitted only once.
func (em *Emitter) EmitGoal(objective string) {
	if objective == "" || objective == em.goal {
		return
	}
	em.goal = objective
	typed := strings.Join(strings.Fields(em.lastPrompt), " ")
	if !strings.HasPrefix(typed, "/goal ") || !strings.HasSuffix(typed, strings.Join(strings.Fields(objective), " ")) {
		em.EmitText(event.Prompt, "/goal "+objective)
	}
}

// HasGoal reports whether EmitGoal has been given an objective.
func (em *Emitter) HasGoal() bool { return em.goal != "" }

// EmitSubagentPrompt emits the task that another agent gave to a subagent.
func (em *Emitter) EmitSubagentPrompt(text string) {
	em.emitUnlessBlank(event.Event{Kind: event.Prompt, Subagent: true, Text: text})
}

// EmitSubagentMessage emits a subagent's final message.
func (em *Emitter) EmitSubagentMessage(text string) {
	em.emitUnlessBlank(event.Event{Kind: event.Message, Subagent: true, Text: text})
}

func (em *Emitter) emitUnlessBlank(e event.Event) {
	if strings.TrimSpace(e.Text) != "" {
		em.Emit(e)
	}
}

// EmitSubagentEvent handles an event from a subagent's own transcript. It emits only
// commands, edits and the user's replies.
func (em *Emitter) EmitSubagentEvent(e event.Event) {
	e.Subagent = true
	if e.Kind == event.Command || e.Kind == event.Edit || e.Reply {
		em.Emit(e)
	}
}

// Position returns the number of the current record, starting at 1.
func (em *Emitter) Position() int { return em.position }

// MarkRewound marks the records from position first to last, inclusive, as rewound.
func (em *Emitter) MarkRewound(first, last int) {
	if !em.MetadataOnly {
		return // the first pass has already marked them
	}
	em.rewoundAt = append(em.rewoundAt, make([]bool, max(last+1-len(em.rewoundAt), 0))...)
	for i := first; i <= last; i++ {
		em.rewoundAt[i] = true
	}
}

// AddCall stores a call until its result arrives in a later record.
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

// RemoveCall removes and returns the pending call with an id. It returns nil if there is none.
func (em *Emitter) RemoveCall(id string) *Call {
	i := slices.IndexFunc(em.pendingCalls, func(c *Call) bool { return c.ID == id })
	if i < 0 {
		return nil
	}
	c := em.pendingCalls[i]
	em.pendingCalls = slices.Delete(em.pendingCalls, i, i+1)
	return c
}

// FlushCalls emits all pending calls with an unknown outcome.
func (em *Emitter) FlushCalls() {
	for _, c := range em.pendingCalls {
		if !c.rewound || c.Kind != event.ToolCall {
			em.EmitResult(c, event.Unknown, "")
		}
	}
	em.pendingCalls = nil
}
