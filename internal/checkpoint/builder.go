package checkpoint

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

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

	redactor *redact.Redactor
	segments []Segment
	timeline timeline
	prompted bool    // the person has written in the current source
	report   *Report // kept only for a Reporter
}

// NewBuilder returns a Builder that redacts with r.
func NewBuilder(r *redact.Redactor) *Builder {
	return &Builder{redactor: r, timeline: timeline{redactor: r}}
}

// Begin starts a segment: the events that follow come from source. The source is a run, or
// a session's transcript, in which case its Run is empty.
func (b *Builder) Begin(source Source) {
	b.segments, b.prompted = append(b.segments, Segment{Source: source}), false
}

// currentSegment returns the index of the last segment, and starts one if there is none.
func (b *Builder) currentSegment() int {
	if len(b.segments) == 0 {
		b.Begin(Source{})
	}
	return len(b.segments) - 1
}

// Add records the next event. Reasoning, approvals and usage are not kept.
func (b *Builder) Add(e event.Event) {
	if e.Partial {
		return
	}
	segment := b.currentSegment()
	b.report.add(e)
	if e.Branch != "" {
		b.addText(Step{Segment: segment, Kind: BranchChange, Text: e.Branch})
	}
	switch e.Kind {
	case event.Prompt:
		b.prompted = b.prompted || !e.Subagent
		switch {
		case e.Subagent && b.prompted: // what this session asked of a subagent
		case e.Subagent: // this session is itself a subagent's
			b.addText(Step{Segment: segment, Kind: event.Prompt, Subagent: true, Text: e.Text})
		case e.Reply:
			b.addText(Step{Segment: segment, Kind: event.Prompt, Reply: true, Text: e.Text})
		default:
			b.addPrompt(e.Text)
		}
	case event.Compaction:
		if !e.Subagent {
			b.addText(Step{Segment: segment, Kind: event.Compaction, Text: e.Text})
		}
	case event.Error:
		b.timeline.addAction(segment, e)
	case event.Message, event.Plan, event.Edit, event.Command, event.ToolCall:
		b.segments[segment].Worked = true
		if !e.Running { // it is reported when the transcript ends, long after it began
			b.timeline.stopError = nil
		}
		b.addActivity(segment, e)
	}
}

func (b *Builder) addActivity(segment int, e event.Event) {
	switch {
	case e.Kind == event.Message || e.Kind == event.Plan && e.Subagent:
		b.addText(Step{Segment: segment, Kind: event.Message, Subagent: e.Subagent, Text: e.Text})
	case e.Kind == event.Plan:
		b.timeline.add(&record{Step: Step{Segment: segment, Kind: event.Plan, Text: e.Text, Todos: slices.Clone(e.Todos)}})
	default:
		if e.Path != "" {
			e.Path = absolutePath(b.segments[segment].Dir, e.Path)
		}
		b.timeline.addAction(segment, e)
	}
}

// addText adds a step that is only a text, unless that is blank.
func (b *Builder) addText(s Step) {
	s.Text = strings.TrimSpace(s.Text)
	if s.Text != "" {
		b.timeline.add(&record{Step: s})
		b.report.addPrompt(s)
	}
}

// absolutePath resolves a relative file against dir. It does not use path/filepath,
// because the transcript may come from another operating system.
func absolutePath(dir, file string) string {
	if file == "" {
		return dir
	}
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
		b.addText(Step{Segment: b.currentSegment(), Kind: event.Prompt, Text: before})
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
			current := b.segments[len(b.segments)-1].Source
			b.Inherit(c)
			b.segments = append(b.segments, Segment{Source: current, After: c.ID})
			b.addText(Step{Segment: b.currentSegment(), Kind: event.Prompt, Note: true, Text: c.Note})
			return
		}
	}
	var known []string // the prompts of a resumed session, which the brief may quote again
	for _, r := range b.timeline.records {
		if r.Kind == event.Prompt {
			known = append(known, r.Text)
		}
	}
	for _, prompt := range promptsInBrief(brief) {
		prompt.Segment = b.currentSegment()
		if !slices.ContainsFunc(known, func(whole string) bool { return isQuoteOf(prompt.Text, whole) }) {
			b.addText(prompt)
		}
	}
}

// isQuoteOf reports whether quote is the text whole, or that text with parts cut out.
func isQuoteOf(quote, whole string) bool {
	parts := strings.Split(quote, strings.TrimSpace(text.CutMark))
	if len(parts) == 1 {
		return strings.TrimSpace(quote) == whole
	}
	for _, part := range parts {
		_, rest, found := strings.Cut(whole, strings.TrimSpace(part))
		if !found {
			return false
		}
		whole = rest
	}
	return true
}

// Inherit adds the segments of c that the builder does not have yet, with everything that
// happened in them. Call Begin before adding more events.
func (b *Builder) Inherit(c *Checkpoint) {
	existing := slices.Clone(b.segments)
	newIndex := map[int]int{} // maps a segment's index in c to its index in b
	for i, segment := range c.Segments {
		if !containsSegment(existing, segment) {
			newIndex[i] = len(b.segments)
			b.segments = append(b.segments, segment)
		}
	}
	if len(newIndex) == len(c.Segments) {
		b.timeline.dropped.Prompts += c.Dropped.Prompts
		b.timeline.dropped.Messages += c.Dropped.Messages
		b.timeline.dropped.Evidence += c.Dropped.Evidence
	}
	for _, s := range c.Timeline {
		segment, ok := newIndex[s.Segment]
		if !ok {
			continue
		}
		s.Segment = segment
		b.timeline.inherit(s)
		b.report.addPrompt(s)
		if s.Kind != event.Compaction {
			b.report.add(event.Event{Kind: s.Kind, Subagent: s.Subagent, Text: s.Text, Path: s.Path, Todos: s.Todos, Outcome: s.Outcome, ExitCode: s.ExitCode})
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
	c.Source = cmp.Or(c.Source, b.segments[last].Source)
	c.Body = Body{Segments: slices.Clone(b.segments), Timeline: b.timeline.steps(c.Source.Dir), Workspace: b.sanitizeState(state)}
	c.Dropped = b.timeline.dropped
	if i := slices.IndexFunc(c.Timeline, func(s Step) bool { return s.Role() == Person }); i >= 0 {
		c.Title = text.Line(c.Timeline[i].Text, 100)
	}
	var deriving sync.WaitGroup
	deriving.Go(c.deriveLists) // the lists are not stored, so the id does not depend on them
	id, err := c.computeID()
	deriving.Wait()
	c.ID = id
	return c, err
}

func (b *Builder) sanitizeState(state *workspace.State) *workspace.State {
	if state == nil {
		return nil
	}
	clean := *state
	clean.Commits = slices.Clone(state.Commits)
	for i, commit := range clean.Commits {
		clean.Commits[i].Subject = sanitize(b.redactor, commit.Subject, maxLineLength)
	}
	return &clean
}
