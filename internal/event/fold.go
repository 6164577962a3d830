package event

import "slices"

// Fold returns events as a reader sees them: the pieces of streamed text are
// joined, and a whole event takes the place of its preview.
func Fold(events []Event) []Event {
	var folded []Event
	open := map[subject]int{}    // where each preview stands
	streamed := map[int][]byte{} // the text so far, by where its preview stands
	for _, e := range events {
		about := e.subject()
		at, previewed := open[about]
		if !previewed {
			at, folded = len(folded), append(folded, e)
		}
		folded[at], open[about] = e, at
		switch {
		case !e.Partial:
			delete(open, about)
			delete(streamed, at)
		case e.Streams():
			streamed[at] = append(streamed[at], e.Text...)
		}
	}
	for at, text := range streamed {
		folded[at].Text = string(text)
	}
	return folded
}

// Whole returns events without their previews.
func Whole(events []Event) []Event {
	return slices.DeleteFunc(events, func(e Event) bool { return e.Partial })
}

// Streams reports whether the event's previews are pieces of its text.
func (e Event) Streams() bool { return e.Kind == Message || e.Kind == Reasoning }

// A subject is what an event and its previews have in common.
type subject struct {
	kind     Kind
	id       string
	subagent bool
}

func (e Event) subject() subject {
	switch {
	case e.Streams() || e.ID == "":
		return subject{kind: e.Kind, subagent: e.Subagent}
	case e.Kind == Permission: // it may have the id of the call that it is about
		return subject{kind: Permission, id: e.ID}
	}
	return subject{id: e.ID} // a tool call may turn out to be a command or an edit
}
