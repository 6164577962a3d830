package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/store"
)

// A normalizer makes a turn's events as regular as a Viewer is promised, whichever
// of their previews the harness gave.
type normalizer struct {
	show    func(event.Event)
	typed   bool
	unsaid  string   // what stands for the prompt of a switch that had no note
	notices []string // they follow the prompt
	attempt string
	count   int
	open    []*opening
}

// An opening is an event whose preview has been shown.
type opening struct {
	event.Event
	theirs   string // the harness's id for it
	streamed strings.Builder
}

func (s *normalizer) add(r *store.Run, e event.Event) {
	if r.ID != s.attempt {
		s.close()
		s.attempt = r.ID
		s.notice(fmt.Sprintf("Run %s on %s: %s.", r.ID, r.Backend, r.Title))
	}
	if e.Kind != event.Prompt {
		s.announce()
	}
	switch e.Kind {
	case event.Prompt:
		s.unsaid = ""
		if !s.typed {
			s.show(s.named(e))
		}
		s.announce()
	case event.Message, event.Reasoning:
		if !e.Subagent {
			s.stream(e)
		}
	case event.Command, event.Edit, event.ToolCall:
		s.call(r, e)
	case event.Permission:
		if e.Outcome == event.NotRun && e.Request != nil && e.Request.Kind != event.Question && r.Access != access.Ask {
			s.notice(fmt.Sprintf("Access %s refused this %v", r.Access, e.Request))
		}
	case event.Error:
		s.notice(e.Text)
	default:
		if !e.Partial && (!e.Subagent || e.Kind == event.Usage) {
			s.show(s.named(e))
		}
	}
}

func (s *normalizer) named(e event.Event) event.Event {
	s.count++
	e.ID = fmt.Sprintf("%s/%d", s.attempt, s.count)
	return e
}

func (s *normalizer) notice(message string) {
	s.show(s.named(event.Event{Kind: Notice, Text: message}))
}

func (s *normalizer) announce() {
	if s.unsaid != "" && !s.typed {
		s.show(s.named(event.Event{Kind: event.Prompt, Text: s.unsaid}))
	}
	for _, message := range s.notices {
		s.notice(message)
	}
	s.unsaid, s.notices = "", nil
}

func (s *normalizer) find(match func(*opening) bool) *opening {
	if i := slices.IndexFunc(s.open, match); i >= 0 {
		return s.open[i]
	}
	return nil
}

func (s *normalizer) begin(e event.Event) *opening {
	o := &opening{Event: s.named(e), theirs: e.ID}
	s.open = append(s.open, o)
	return o
}

func (s *normalizer) end(o *opening, whole event.Event) {
	s.open = slices.DeleteFunc(s.open, func(other *opening) bool { return other == o })
	whole.ID, whole.Partial = o.ID, false
	s.show(whole)
}

func (s *normalizer) stream(e event.Event) {
	o, piece := s.find(func(o *opening) bool { return o.Kind == e.Kind }), e.Text
	if o != nil && !e.Partial {
		shown, continues := strings.TrimLeftFunc(o.streamed.String(), unicode.IsSpace), false
		piece, continues = strings.CutPrefix(strings.TrimLeftFunc(e.Text, unicode.IsSpace), shown)
		if strings.TrimSpace(shown) == strings.TrimSpace(e.Text) {
			piece = ""
		} else if !continues { // the model began again
			s.abandon(o)
			o = nil
		}
	}
	if o == nil && piece == "" {
		return
	} else if o == nil {
		o = s.begin(e)
	}
	o.streamed.WriteString(piece)
	if piece != "" {
		s.show(event.Event{Kind: e.Kind, Time: e.Time, ID: o.ID, Partial: true, Text: piece})
	}
	if !e.Partial {
		s.end(o, e)
	}
}

func (s *normalizer) call(r *store.Run, e event.Event) {
	if e.Kind == event.Edit && !filepath.IsAbs(e.Path) {
		e.Path = filepath.Join(r.Cwd, e.Path)
	}
	o := s.find(func(o *opening) bool {
		if o.Kind == event.Edit && e.Kind == event.Edit && o.theirs == "" {
			return strings.Contains(o.Path, filepath.Base(e.Path))
		}
		return o.Kind == e.Kind && e.ID != "" && o.theirs == e.ID
	})
	if o == nil {
		o = s.preview(e)
	}
	if e.Diff == "" {
		e.Diff = o.Diff
	}
	e.Output = ansi.Strip(e.Output)
	if !e.Partial {
		s.end(o, e)
	}
}

func (s *normalizer) preview(e event.Event) *opening {
	e.Partial, e.Outcome, e.Output, e.ExitCode = true, "", "", nil
	o := s.begin(e)
	s.show(o.Event)
	return o
}

// callOf returns the ID of the call that a request concerns. An edit is shown now
// if it has not been, since nobody can decide on it unseen.
func (s *normalizer) callOf(r *store.Run, request event.Request) string {
	o := s.find(func(o *opening) bool {
		asked := event.RequestFor(o.Event)
		return asked.Kind == request.Kind && asked.Text == request.Text && o.streamed.Len() == 0
	})
	if o == nil && request.Kind == event.EditFile {
		edit := event.Event{Kind: event.Edit, Path: request.Text, Diff: proposed(request.Detail)}
		if !filepath.IsAbs(edit.Path) {
			edit.Path = filepath.Join(r.Cwd, edit.Path)
		}
		o = s.preview(edit)
	}
	if o == nil {
		return ""
	}
	return o.ID
}

// proposed returns the change in a request's detail as unified hunks.
func proposed(detail string) string {
	if at := strings.Index("\n"+detail, "\n@@"); at >= 0 {
		return detail[at:]
	}
	var body strings.Builder
	count := map[byte]int{}
	for line := range strings.Lines(detail) {
		if line[0] == '-' || line[0] == '+' {
			count[line[0]]++
			body.WriteString(line)
		}
	}
	if body.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@\n%s", min(1, count['-']), count['-'], min(1, count['+']), count['+'], &body)
}

// abandon ends an event whose whole never came.
func (s *normalizer) abandon(o *opening) {
	e := o.Event
	e.Outcome = event.Unknown
	if o.streamed.Len() > 0 {
		e.Text, e.Outcome = o.streamed.String(), ""
	}
	s.end(o, e)
}

func (s *normalizer) close() {
	s.announce()
	for len(s.open) > 0 {
		s.abandon(s.open[0])
	}
}
