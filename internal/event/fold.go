package event

// A Folder turns the events of one run into changes to the list that a reader sees.
// In that list, the pieces of streamed text are joined, and a whole event replaces
// its partial events. The zero value is ready to use.
//
// Folder is the only code that decides which events belong together.
type Folder struct {
	open map[foldKey]int64 // the place of each partial event that has no whole event yet
}

// A Change puts an event at a place in the folded list.
type Change struct {
	Event
	// Place identifies an entry of the list. Entries are ordered by it.
	Place int64
	// Append means that Text is added to the entry's text. Otherwise Event creates
	// the entry, or replaces it.
	Append bool
}

// Add returns the change that e makes. If e continues an earlier partial event, the
// change has that event's place. Otherwise it has newPlace, which must be greater
// in every call: a counter or a file offset, for example.
func (f *Folder) Add(newPlace int64, e Event) Change {
	key := keyOf(e)
	place, continues := f.open[key]
	if !continues {
		place = newPlace
	}
	if f.open == nil {
		f.open = map[foldKey]int64{}
	}
	if e.Partial {
		f.open[key] = place
	} else {
		delete(f.open, key)
	}
	return Change{Event: e, Place: place, Append: continues && e.Partial && e.Streams()}
}

// Merge returns one change for each place, with the same effect as all of changes.
func Merge(changes []Change) []Change {
	var merged []Change
	index := map[int64]int{}     // into merged, by place
	appended := map[int][]byte{} // the text to add, by index
	for _, c := range changes {
		i, seen := index[c.Place]
		switch {
		case !seen:
			index[c.Place] = len(merged)
			merged = append(merged, c)
		case c.Append:
			appended[i] = append(appended[i], c.Text...)
		default:
			merged[i] = c
			delete(appended, i)
		}
	}
	for i, text := range appended {
		merged[i].Text += string(text)
	}
	return merged
}

// Fold returns the folded list of events.
func Fold(events []Event) []Event {
	var folder Folder
	changes := make([]Change, len(events))
	for i, e := range events {
		changes[i] = folder.Add(int64(i), e)
	}
	var folded []Event
	for _, c := range Merge(changes) {
		folded = append(folded, c.Event)
	}
	return folded
}

// Streams reports whether partial events of this kind are pieces of one text.
func (e Event) Streams() bool { return e.Kind == Message || e.Kind == Reasoning }

// A foldKey is equal for a whole event and its partial events.
type foldKey struct {
	kind     Kind
	id       string
	subagent bool
}

func keyOf(e Event) foldKey {
	switch {
	case e.Streams() || e.ID == "":
		return foldKey{kind: e.Kind, subagent: e.Subagent}
	case e.Kind == Permission: // a request may have the same id as the call that it asks about
		return foldKey{kind: Permission, id: e.ID}
	}
	return foldKey{id: e.ID} // no kind, because a tool call may end as a command or an edit
}
