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
	// Resolve loads the checkpoint that a brief was made from. When a prompt contains a brief,
	// that checkpoint's history replaces the brief. Resolve is usually Store.Load. If it is
	// nil or fails, the user's prompts are extracted from the brief's text.
	Resolve func(id string) (*Checkpoint, error)

	redactor     *redact.Redactor
	body         Body // only the segments, plan and todos; not yet redacted
	conversation conversation
	evidenceLog  evidenceLog
	files        map[string]lastEdit
	editCount    int
	report       *Report // kept only for a Reporter
}

type lastEdit struct{ segment, order int }

// NewBuilder returns a Builder that redacts with r.
func NewBuilder(r *redact.Redactor) *Builder {
	return &Builder{redactor: r, conversation: conversation{redactor: r}, evidenceLog: evidenceLog{redactor: r}, files: map[string]lastEdit{}}
}

// Begin starts a segment: the events that follow come from source. The source is a run, or
// a session's transcript, in which case its Run is empty.
func (b *Builder) Begin(source Source) {
	b.body.Segments = append(b.body.Segments, Segment{Source: source})
}

// currentSegment returns the index of the last segment, and starts one if there is none.
func (b *Builder) currentSegment() int {
	if len(b.body.Segments) == 0 {
		b.Begin(Source{})
	}
	return len(b.body.Segments) - 1
}

// Add records the next event. Reasoning, approvals and usage are not kept.
func (b *Builder) Add(e event.Event) {
	if e.Partial {
		return
	}
	segment := b.currentSegment()
	b.report.add(e)
	switch e.Kind {
	case event.Prompt:
		switch {
		case e.Subagent:
		case e.Reply: // a reply starts no turn, so a report does not list it as a prompt
			b.conversation.add(Entry{segment, Person, e.Text})
		default:
			b.addPrompt(e.Text)
		}
	case event.Compaction:
		if !e.Subagent {
			b.addEntry(segment, Summary, e.Text)
		}
	case event.Error:
		b.evidenceLog.add(segment, e)
	case event.Message, event.Plan, event.Edit, event.Command, event.ToolCall:
		b.body.Segments[segment].Worked, b.evidenceLog.stopError = true, nil
		b.addActivity(segment, e)
	}
}

func (b *Builder) addActivity(segment int, e event.Event) {
	switch {
	case e.Kind == event.Message && !e.Subagent:
		b.addEntry(segment, Agent, e.Text)
	case e.Kind == event.Message || e.Kind == event.Plan && e.Subagent:
		b.addEntry(segment, Subagent, e.Text)
	case e.Kind == event.Plan && e.Text != "":
		b.body.Plan, b.body.PlanSegment = e.Text, segment
	case e.Kind == event.Plan:
		b.body.Todos, b.body.TodosSegment = slices.Clone(e.Todos), segment
	default:
		if e.Kind == event.Edit && e.Outcome == event.OK && e.Path != "" {
			b.addEditedFile(segment, e.Path)
		}
		b.evidenceLog.add(segment, e)
	}
}

func (b *Builder) addEntry(segment int, role Role, s string) {
	s = strings.TrimSpace(s)
	if s == "" {
		return
	}
	b.conversation.add(Entry{segment, role, s})
	if role == Person && b.report != nil {
		b.report.Prompts = append(b.report.Prompts, ReportedPrompt{s})
	}
}

func (b *Builder) addEditedFile(segment int, file string) {
	b.editCount++
	b.files[absolutePath(b.body.Segments[segment].Dir, file)] = lastEdit{segment, b.editCount}
}

// absolutePath resolves a relative file against dir. It does not use path/filepath,
// because the transcript may come from another operating system.
func absolutePath(dir, file string) string {
	if dir == "" || hasAnyPrefix(file, "/", `\`, "~") || len(file) > 1 && file[1] == ':' {
		return file
	}
	return path.Join(dir, file)
}

// addPrompt records the user's text. Each brief in the text is replaced by the history
// that the brief summarizes.
func (b *Builder) addPrompt(s string) {
	for {
		before, id, brief, after, found := cutBrief(s)
		b.addEntry(b.currentSegment(), Person, before)
		if !found {
			return
		}
		b.expandBrief(id, brief)
		s = after
	}
}

func (b *Builder) expandBrief(id, brief string) {
	if b.Resolve != nil && id != "" {
		if c, err := b.Resolve(id); err == nil {
			current := b.body.Segments[len(b.body.Segments)-1].Source
			b.Inherit(c)
			b.body.Segments = append(b.body.Segments, Segment{Source: current, After: c.ID})
			b.addEntry(b.currentSegment(), Person, c.Note)
			return
		}
	}
	for _, prompt := range promptsInBrief(brief) {
		start, _, _ := strings.Cut(strings.TrimSpace(prompt), " […] ")
		if !slices.ContainsFunc(b.conversation.entries, func(e Entry) bool { return e.Role == Person && strings.HasPrefix(e.Text, start) }) {
			b.addEntry(b.currentSegment(), Person, prompt)
		}
	}
}

// Inherit adds the segments of c that the builder does not have yet, with everything that
// happened in them. Call Begin before adding more events.
func (b *Builder) Inherit(c *Checkpoint) {
	existing := slices.Clone(b.body.Segments)
	newIndex := map[int]int{} // maps a segment's index in c to its index in b
	for i, segment := range c.Segments {
		if !containsSegment(existing, segment) {
			newIndex[i] = len(b.body.Segments)
			b.body.Segments = append(b.body.Segments, segment)
		}
	}
	if len(newIndex) == len(c.Segments) {
		b.conversation.dropped.Prompts += c.Dropped.Prompts
		b.conversation.dropped.Messages += c.Dropped.Messages
		b.evidenceLog.dropped += c.Dropped.Evidence
	}
	for _, e := range c.Conversation {
		if segment, ok := newIndex[e.Segment]; ok {
			b.addEntry(segment, e.Role, e.Text)
		}
	}
	if segment, ok := newIndex[c.PlanSegment]; ok && c.Plan != "" {
		b.body.Plan, b.body.PlanSegment = c.Plan, segment
	}
	if segment, ok := newIndex[c.TodosSegment]; ok && len(c.Todos) > 0 {
		b.body.Todos, b.body.TodosSegment = c.Todos, segment
	}
	for _, f := range c.Files {
		if segment, ok := newIndex[f.Segment]; ok {
			b.addEditedFile(segment, f.Path)
			b.report.add(event.Event{Kind: event.Edit, Path: f.Path, Outcome: event.OK})
		}
	}
	for _, e := range c.Evidence {
		segment, ok := newIndex[e.Segment]
		if !ok {
			continue
		}
		e.Segment = segment
		b.evidenceLog.inherit(e)
		if e.Kind != Error {
			b.report.add(event.Event{Kind: event.Command, Text: e.Command, Outcome: e.Outcome, ExitCode: e.ExitCode, Subagent: e.Subagent})
		}
	}
}

// containsSegment reports whether existing already covers segment. The last element of
// existing is the segment being read. If that is a transcript, it covers everything that
// its session did, inside or outside of runs.
func containsSegment(existing []Segment, segment Segment) bool {
	if n := len(existing); n > 0 && existing[n-1].Run == "" && segment.SessionID != "" && existing[n-1].SessionID == segment.SessionID {
		return true
	}
	return slices.ContainsFunc(existing, func(h Segment) bool {
		return h.Run == segment.Run && (h.Run != "" || h.SessionID != "" && h.SessionID == segment.SessionID && h.After == segment.After)
	})
}

// Checkpoint returns a checkpoint of everything that was added, with its ID set. The
// caller sets the header's Task, Target, Mode, Omit and Note. An empty Source defaults to
// the last segment's source. state is nil if the workspace is unknown.
func (b *Builder) Checkpoint(header Header, state *workspace.State) (*Checkpoint, error) {
	c := &Checkpoint{Header: header}
	c.Version, c.Mode, c.Note = Version, cmp.Or(c.Mode, Continue), sanitize(b.redactor, strings.TrimSpace(c.Note), maxEntryBytes)
	last := b.currentSegment()
	c.Source = cmp.Or(c.Source, b.body.Segments[last].Source)
	c.Body = Body{
		Segments: slices.Clone(b.body.Segments), Workspace: state,
		Plan: sanitize(b.redactor, b.body.Plan, maxEntryBytes), PlanSegment: b.body.PlanSegment, Todos: b.todos(), TodosSegment: b.body.TodosSegment,
	}
	c.Evidence, c.Conversation = b.evidenceLog.evidence(), b.conversation.redacted()
	c.Dropped = b.conversation.dropped
	c.Dropped.Evidence = b.evidenceLog.dropped
	for _, file := range slices.SortedFunc(maps.Keys(b.files), func(x, y string) int { return b.files[x].order - b.files[y].order }) {
		c.Files = append(c.Files, File{b.files[file].segment, sanitize(b.redactor, absolutePath(c.Source.Dir, file), maxCommandBytes)})
	}
	if i := slices.IndexFunc(c.Conversation, func(e Entry) bool { return e.Role == Person }); i >= 0 {
		c.Title = text.Line(c.Conversation[i].Text, 100)
	}
	data, err := c.encode()
	c.ID = contentID(data)
	return c, err
}

func (b *Builder) todos() []event.Todo {
	todos := append([]event.Todo{}, b.body.Todos...)
	for i := range todos {
		todos[i].Text = sanitize(b.redactor, todos[i].Text, maxEntryBytes)
	}
	return todos
}
