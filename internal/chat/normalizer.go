package chat

import (
	"cmp"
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

// A normalizer converts a turn's events to the form that Viewer.Show documents: partial
// events, then one whole event with the same ID. It adds any that the harness left out.
type normalizer struct {
	show         func(event.Event)
	promptShown  bool     // the viewer already shows the prompt
	switchPrompt string   // shown as the prompt of a switch that had no note
	notices      []string // shown after the prompt
	attempt      string   // the id of the current run

	lastID    int
	folder    event.Folder
	lastPlace int64
	open      []*openEvent
}

// An openEvent has been shown as partial, and its whole event has not come yet.
type openEvent struct {
	event.Event
	place    int64           // from the folder, or noPlace
	streamed strings.Builder // the text that the viewer has been given
}

// noPlace marks an edit that is known only from a permission request.
const noPlace = 0

func (n *normalizer) add(r *store.Run, e event.Event) {
	if r.ID != n.attempt {
		n.close()
		n.attempt = r.ID
		n.notice(fmt.Sprintf("Run %s on %s: %s.", r.ID, r.Backend, r.Title))
	}
	if e.Kind != event.Prompt {
		n.showPending()
	}
	switch e.Kind {
	case event.Prompt:
		n.switchPrompt = ""
		if !n.promptShown {
			n.show(n.withID(e))
		}
		n.showPending()
	case event.Message, event.Reasoning:
		if !e.Subagent {
			n.addText(e)
		}
	case event.Command, event.Edit, event.ToolCall:
		n.addCall(r, e)
	case event.Permission:
		if e.Outcome == event.NotRun && e.Request != nil && e.Request.Kind != event.Question && r.Access != access.Ask {
			n.notice(fmt.Sprintf("Access %s refused this %v", r.Access, e.Request))
		}
	case event.Error:
		n.notice(e.Text)
	default:
		if !e.Partial && (!e.Subagent || e.Kind == event.Usage) {
			n.show(n.withID(e))
		}
	}
}

// withID gives e an ID that is unique in the turn.
func (n *normalizer) withID(e event.Event) event.Event {
	n.lastID++
	e.ID = fmt.Sprintf("%s/%d", n.attempt, n.lastID)
	return e
}

func (n *normalizer) notice(message string) {
	n.show(n.withID(event.Event{Kind: Notice, Text: message}))
}

// showPending shows the prompt of a switch and the notices, if they are still waiting.
func (n *normalizer) showPending() {
	if n.switchPrompt != "" && !n.promptShown {
		n.show(n.withID(event.Event{Kind: event.Prompt, Text: n.switchPrompt}))
	}
	for _, message := range n.notices {
		n.notice(message)
	}
	n.switchPrompt, n.notices = "", nil
}

func (n *normalizer) find(match func(*openEvent) bool) *openEvent {
	if i := slices.IndexFunc(n.open, match); i >= 0 {
		return n.open[i]
	}
	return nil
}

// fold returns the place of e, and the open event that e continues, or nil.
func (n *normalizer) fold(e event.Event) (int64, *openEvent) {
	n.lastPlace++
	place := n.folder.Add(n.lastPlace, e).Place
	return place, n.find(func(o *openEvent) bool { return o.place == place })
}

func (n *normalizer) begin(place int64, e event.Event) *openEvent {
	o := &openEvent{Event: n.withID(e), place: place}
	n.open = append(n.open, o)
	return o
}

func (n *normalizer) end(o *openEvent, whole event.Event) {
	n.open = slices.DeleteFunc(n.open, func(other *openEvent) bool { return other == o })
	whole.ID, whole.Partial = o.ID, false
	n.show(whole)
}

// addText shows a message or reasoning. For a whole event, it first streams the part
// of the text that the viewer does not have yet.
func (n *normalizer) addText(e event.Event) {
	place, o := n.fold(e)
	piece := e.Text
	if o != nil && !e.Partial {
		var continues bool
		piece, continues = remainingText(e.Text, o.streamed.String())
		if !continues { // the model started again
			n.endUnfinished(o)
			o = nil
		}
	}
	if o == nil && piece == "" {
		return
	}
	if o == nil {
		o = n.begin(place, e)
	}
	o.streamed.WriteString(piece)
	if piece != "" {
		n.show(event.Event{Kind: e.Kind, Time: e.Time, ID: o.ID, Partial: true, Text: piece})
	}
	if !e.Partial {
		n.end(o, e)
	}
}

// remainingText returns what follows streamed in whole, ignoring space around them.
// If whole does not begin with streamed, it returns whole and false.
func remainingText(whole, streamed string) (rest string, continues bool) {
	if strings.TrimSpace(streamed) == strings.TrimSpace(whole) {
		return "", true
	}
	return strings.CutPrefix(strings.TrimLeftFunc(whole, unicode.IsSpace), strings.TrimLeftFunc(streamed, unicode.IsSpace))
}

// addCall shows a command, edit or tool call.
func (n *normalizer) addCall(r *store.Run, e event.Event) {
	if e.Kind == event.Edit && !filepath.IsAbs(e.Path) {
		e.Path = filepath.Join(r.Cwd, e.Path)
	}
	place, o := n.fold(e)
	if requested := n.requestedEdit(e); requested != nil && (o == nil || o.Kind != event.Edit) {
		if o != nil { // the viewer has both the call and the requested edit, so both must end
			call := o.Event
			call.Outcome = cmp.Or(e.Outcome, event.Unknown)
			n.end(o, call)
		}
		o = requested
		o.place = place
	}
	if o == nil {
		o = n.beginCall(place, e)
	}
	e.Diff = cmp.Or(e.Diff, o.Diff)
	e.Output = ansi.Strip(e.Output)
	if !e.Partial {
		n.end(o, e)
	}
}

// requestedEdit returns the edit of e's file that a permission request showed, or nil.
func (n *normalizer) requestedEdit(e event.Event) *openEvent {
	return n.find(func(o *openEvent) bool {
		return e.Kind == event.Edit && o.place == noPlace && strings.Contains(o.Path, filepath.Base(e.Path))
	})
}

// beginCall shows a call as partial, without its result.
func (n *normalizer) beginCall(place int64, e event.Event) *openEvent {
	e.Partial, e.Outcome, e.Output, e.ExitCode = true, "", "", nil
	o := n.begin(place, e)
	n.show(o.Event)
	return o
}

// callOf returns the ID of the call that a request is about. If that is an edit which
// has not been shown yet, callOf shows it, because the person must see it to decide.
func (n *normalizer) callOf(r *store.Run, request event.Request) string {
	o := n.find(func(o *openEvent) bool {
		asked := event.RequestFor(o.Event)
		return asked.Kind == request.Kind && asked.Text == request.Text && o.streamed.Len() == 0
	})
	if o == nil && request.Kind == event.EditFile {
		edit := event.Event{Kind: event.Edit, Path: request.Text, Diff: proposedDiff(request.Detail)}
		if !filepath.IsAbs(edit.Path) {
			edit.Path = filepath.Join(r.Cwd, edit.Path)
		}
		o = n.beginCall(noPlace, edit)
	}
	if o == nil {
		return ""
	}
	return o.ID
}

// proposedDiff returns the change in a request's detail as unified hunks.
func proposedDiff(detail string) string {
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

// endUnfinished ends an event whose whole event never came.
func (n *normalizer) endUnfinished(o *openEvent) {
	e := o.Event
	e.Outcome = event.Unknown
	if o.streamed.Len() > 0 {
		e.Text, e.Outcome = o.streamed.String(), ""
	}
	n.end(o, e)
}

// close ends all open events of the current run.
func (n *normalizer) close() {
	n.showPending()
	for len(n.open) > 0 {
		n.endUnfinished(n.open[0])
	}
	n.folder = event.Folder{}
}
