package checkpoint

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/workspace"
)

// A Builder makes a checkpoint from a stream of events.
type Builder struct {
	// Resolve finds the checkpoint that a brief in a prompt was made from, whose
	// history then stands in place of the brief. It is usually a Store's Load.
	// Without it, or if it fails, the person's words are taken from the brief.
	Resolve func(id string) (*Checkpoint, error)

	redactor     *redact.Redactor
	body         Body // Legs, Plan and Todos, raw
	conversation conversation
	ledger       ledger
	files        map[string]edit
	edits        int
	report       *Report // kept only for a Reporter
}

type edit struct{ leg, order int }

// NewBuilder returns a Builder that redacts with r.
func NewBuilder(r *redact.Redactor) *Builder {
	return &Builder{redactor: r, conversation: conversation{redactor: r}, ledger: ledger{redactor: r}, files: map[string]edit{}}
}

// Begin says that the events that follow come from source: a run, or a session's
// transcript, which has no Run.
func (b *Builder) Begin(source Source) {
	b.body.Legs = append(b.body.Legs, Leg{Source: source})
}

// leg returns the index of the current leg.
func (b *Builder) leg() int {
	if len(b.body.Legs) == 0 {
		b.Begin(Source{})
	}
	return len(b.body.Legs) - 1
}

// Add takes the next event. Reasoning, approvals and usage are not kept.
func (b *Builder) Add(e event.Event) {
	if e.Partial {
		return
	}
	leg := b.leg()
	b.report.add(e)
	switch e.Kind {
	case event.Prompt:
		switch {
		case e.Subagent:
		case e.Reply: // it began no turn, so a report does not count it
			b.conversation.add(Entry{leg, Person, e.Text})
		default:
			b.prompt(e.Text)
		}
	case event.Compaction:
		if !e.Subagent {
			b.say(leg, Summary, e.Text)
		}
	case event.Error:
		b.ledger.add(leg, e)
	case event.Message, event.Plan, event.Edit, event.Command, event.ToolCall:
		b.body.Legs[leg].Worked, b.ledger.stopped = true, nil
		b.work(leg, e)
	}
}

func (b *Builder) work(leg int, e event.Event) {
	switch {
	case e.Kind == event.Message && !e.Subagent:
		b.say(leg, Agent, e.Text)
	case e.Kind == event.Message || e.Kind == event.Plan && e.Subagent:
		b.say(leg, Subagent, e.Text)
	case e.Kind == event.Plan && e.Text != "":
		b.body.Plan, b.body.PlanLeg = e.Text, leg
	case e.Kind == event.Plan:
		b.body.Todos, b.body.TodosLeg = slices.Clone(e.Todos), leg
	default:
		if e.Kind == event.Edit && e.Outcome == event.OK && e.Path != "" {
			b.edited(leg, e.Path)
		}
		b.ledger.add(leg, e)
	}
}

func (b *Builder) say(leg int, role Role, s string) {
	s = strings.TrimSpace(s)
	if s == "" {
		return
	}
	b.conversation.add(Entry{leg, role, s})
	if role == Person && b.report != nil {
		b.report.Prompts = append(b.report.Prompts, ReportedPrompt{s})
	}
}

func (b *Builder) edited(leg int, file string) {
	b.edits++
	b.files[absolute(b.body.Legs[leg].Dir, file)] = edit{leg, b.edits}
}

// absolute places a file in dir. A transcript may come from another system, so
// this does not go by the local rules for paths.
func absolute(dir, file string) string {
	if dir == "" || hasAnyPrefix(file, "/", `\`, "~") || len(file) > 1 && file[1] == ':' {
		return file
	}
	return path.Join(dir, file)
}

// prompt keeps the person's words, and for each brief among them the history
// that it stands for.
func (b *Builder) prompt(s string) {
	for {
		before, id, brief, after, found := cutBrief(s)
		b.say(b.leg(), Person, before)
		if !found {
			return
		}
		b.unwrap(id, brief)
		s = after
	}
}

func (b *Builder) unwrap(id, brief string) {
	if b.Resolve != nil && id != "" {
		if c, err := b.Resolve(id); err == nil {
			current := b.body.Legs[len(b.body.Legs)-1].Source
			b.Inherit(c)
			b.body.Legs = append(b.body.Legs, Leg{Source: current, After: c.ID})
			b.say(b.leg(), Person, c.Note)
			return
		}
	}
	for _, words := range wordsIn(brief) {
		start, _, _ := strings.Cut(strings.TrimSpace(words), " […] ")
		if !slices.ContainsFunc(b.conversation.entries, func(e Entry) bool { return e.Role == Person && strings.HasPrefix(e.Text, start) }) {
			b.say(b.leg(), Person, words)
		}
	}
}

// Inherit adds the legs of c that the builder does not hold yet, with all that
// happened in them. Call Begin before adding more events.
func (b *Builder) Inherit(c *Checkpoint) {
	held := slices.Clone(b.body.Legs)
	legs := map[int]int{} // from c's to ours
	for i, leg := range c.Legs {
		if !holds(held, leg) {
			legs[i] = len(b.body.Legs)
			b.body.Legs = append(b.body.Legs, leg)
		}
	}
	if len(legs) == len(c.Legs) {
		b.conversation.dropped.Prompts += c.Dropped.Prompts
		b.conversation.dropped.Messages += c.Dropped.Messages
		b.ledger.dropped += c.Dropped.Evidence
	}
	for _, e := range c.Conversation {
		if leg, ok := legs[e.Leg]; ok {
			b.say(leg, e.Role, e.Text)
		}
	}
	if leg, ok := legs[c.PlanLeg]; ok && c.Plan != "" {
		b.body.Plan, b.body.PlanLeg = c.Plan, leg
	}
	if leg, ok := legs[c.TodosLeg]; ok && len(c.Todos) > 0 {
		b.body.Todos, b.body.TodosLeg = c.Todos, leg
	}
	for _, f := range c.Files {
		if leg, ok := legs[f.Leg]; ok {
			b.edited(leg, f.Path)
			b.report.add(event.Event{Kind: event.Edit, Path: f.Path, Outcome: event.OK})
		}
	}
	for _, e := range c.Evidence {
		leg, ok := legs[e.Leg]
		if !ok {
			continue
		}
		e.Leg = leg
		b.ledger.inherit(e)
		if e.Kind != Error {
			b.report.add(event.Event{Kind: event.Command, Text: e.Command, Outcome: e.Outcome, ExitCode: e.ExitCode, Subagent: e.Subagent})
		}
	}
}

// holds reports whether leg is among the held ones, the last of which is being
// read. A transcript holds all that its own session did, in runs or not.
func holds(held []Leg, leg Leg) bool {
	if n := len(held); n > 0 && held[n-1].Run == "" && leg.SessionID != "" && held[n-1].SessionID == leg.SessionID {
		return true
	}
	return slices.ContainsFunc(held, func(h Leg) bool {
		return h.Run == leg.Run && (h.Run != "" || h.SessionID != "" && h.SessionID == leg.SessionID && h.After == leg.After)
	})
}

// Checkpoint returns all that was added, with its ID set. The caller gives the
// header's Task, Target, Mode, Omit and Note; an empty Source is the last leg's.
// The workspace is nil if it is unknown.
func (b *Builder) Checkpoint(header Header, state *workspace.State) (*Checkpoint, error) {
	c := &Checkpoint{Header: header}
	c.Version, c.Mode, c.Note = Version, cmp.Or(c.Mode, Continue), clean(b.redactor, strings.TrimSpace(c.Note), maxEntry)
	last := b.leg()
	c.Source = cmp.Or(c.Source, b.body.Legs[last].Source)
	c.Body = Body{
		Legs: slices.Clone(b.body.Legs), Workspace: state,
		Plan: clean(b.redactor, b.body.Plan, maxEntry), PlanLeg: b.body.PlanLeg, Todos: b.todos(), TodosLeg: b.body.TodosLeg,
	}
	c.Evidence, c.Conversation = b.ledger.evidence(), b.conversation.redacted()
	c.Dropped = b.conversation.dropped
	c.Dropped.Evidence = b.ledger.dropped
	for _, file := range slices.SortedFunc(maps.Keys(b.files), func(x, y string) int { return b.files[x].order - b.files[y].order }) {
		c.Files = append(c.Files, File{b.files[file].leg, clean(b.redactor, absolute(c.Source.Dir, file), maxCommand)})
	}
	if i := slices.IndexFunc(c.Conversation, func(e Entry) bool { return e.Role == Person }); i >= 0 {
		c.Title = text.Line(c.Conversation[i].Text, 100)
	}
	data, err := c.encode()
	c.ID = idOf(data)
	return c, err
}

func (b *Builder) todos() []event.Todo {
	todos := append([]event.Todo{}, b.body.Todos...)
	for i := range todos {
		todos[i].Text = clean(b.redactor, todos[i].Text, maxEntry)
	}
	return todos
}
