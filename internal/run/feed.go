package run

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"handoff/internal/event"
	"handoff/internal/store"
)

const (
	// pageEvents and pageBytes bound how much of a task is read at a time.
	pageEvents = 60
	pageBytes  = 2 << 20
	// updateBytes bounds what is new in one update. Beyond it, the feed skips to the end.
	updateBytes = 256 << 10
)

// A Position is a point in a task's events: a number of bytes into those of a run.
type Position struct {
	Run    string `json:"run"`
	Offset int64  `json:"offset"`
}

// An Excerpt is consecutive events of one run.
type Excerpt struct {
	Run    string
	Events []event.Event
}

// A Page is consecutive events of a task, oldest first.
type Page struct {
	Excerpts []Excerpt
	Earlier  *Position // where it begins; nil at the start of the task
}

// An Update is what has happened in a task since the last one.
type Update struct {
	// Runs is the task's runs and Delegated the tasks that they led to. Both are nil
	// unless one of them, or Worktree, has changed.
	Runs, Delegated []*store.Run
	Worktree        bool // whether the task has one to apply or discard
	Page
	// Reset means that Page is the end of the task, in place of all earlier pages.
	Reset bool
}

// A Feed follows a task across its runs. It never reads the task's events whole,
// and starts no agent.
type Feed struct {
	store           *store.Store
	task            string
	runs, delegated []*store.Run
	worktree        bool
	offsets         map[string]int64 // how far each run has been read; atEnd once it is over
}

const atEnd = -1

// NewFeed returns the feed of the task that a selector names.
func NewFeed(history History, selector string) (*Feed, error) {
	st, r, err := history.Find(selector)
	if err != nil {
		return nil, err
	}
	return &Feed{store: st, task: r.Task}, nil
}

// Next returns what is new, without waiting. The first update is a reset, and so
// is one that has fallen far behind.
func (f *Feed) Next(ctx context.Context) (u Update, err error) {
	// Runs are read before events, so that a run is not seen to end before its last event.
	runs, err := f.store.Task(f.task)
	if err == nil && len(runs) == 0 {
		err = store.ErrNoRun
	}
	if err != nil {
		return u, err
	}
	delegated, err := f.store.Delegated(f.task)
	if err != nil {
		return u, err
	}
	u.Worktree = runs.Worktree() != nil
	if u.Worktree != f.worktree || !reflect.DeepEqual(runs, f.runs) || !reflect.DeepEqual(delegated, f.delegated) {
		u.Runs, u.Delegated = runs, delegated
		f.runs, f.delegated, f.worktree = runs, delegated, u.Worktree
	}
	if f.offsets != nil {
		if u.Excerpts, err = f.catchUp(); !errors.Is(err, ErrFarBehind) {
			return u, err
		}
	}
	u.Reset, f.offsets = true, map[string]int64{}
	for _, r := range runs {
		f.offsets[r.ID] = EventsEnd(f.store, r)
	}
	u.Page, err = readBack(ctx, f.store, runs, func(r *store.Run) int64 { return f.offsets[r.ID] })
	for _, r := range runs {
		if r.Ended() {
			f.offsets[r.ID] = atEnd
		}
	}
	return u, err
}

func (f *Feed) catchUp() (excerpts []Excerpt, err error) {
	for _, r := range f.runs {
		if f.offsets[r.ID] == atEnd {
			continue
		}
		var events []event.Event
		events, f.offsets[r.ID], err = EventsAfter(f.store, r, f.offsets[r.ID], updateBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(events) > 0 {
			excerpts = append(excerpts, Excerpt{r.ID, event.Fold(events)})
		}
		if r.Ended() {
			f.offsets[r.ID] = atEnd
		}
	}
	return excerpts, nil
}

// PageBefore returns the page of a task that ends at a position.
func PageBefore(ctx context.Context, history History, end Position) (Page, error) {
	st, last, err := history.Find(end.Run)
	if err != nil {
		return Page{}, err
	}
	runs, err := st.Task(last.Task)
	if err != nil {
		return Page{}, err
	}
	written := EventsEnd(st, last)
	page, err := readBack(ctx, st, runs.Through(last.ID), func(r *store.Run) int64 {
		if r.ID == last.ID {
			return min(end.Offset, written)
		}
		return EventsEnd(st, r)
	})
	if err == nil && end.Offset < written {
		// What is still a preview here goes on in a later page.
		cut := &page.Excerpts[len(page.Excerpts)-1]
		cut.Events = event.Whole(cut.Events)
	}
	return page, err
}

// readBack returns the last page of runs, of which each is read up to its end.
func readBack(ctx context.Context, st *store.Store, runs []*store.Run, end func(*store.Run) int64) (page Page, err error) {
	count, size := 0, int64(0)
	for i, r := range slices.Backward(runs) {
		to := end(r)
		events, from, err := EventsBefore(st, r, to, pageEvents-count, pageBytes-size)
		if errors.Is(err, fs.ErrNotExist) {
			_ = Replay(ctx, st, r, func(e event.Event) { events = append(events, e) }) // a run without events shows what it has
		} else if err != nil {
			return Page{}, err
		}
		events = event.Fold(events)
		page.Excerpts = slices.Insert(page.Excerpts, 0, Excerpt{r.ID, events})
		count, size = count+max(len(events), 1), size+to-from
		if from > 0 {
			page.Earlier = &Position{r.ID, from}
			break
		} else if i > 0 && (count >= pageEvents || size >= pageBytes) {
			page.Earlier = &Position{runs[i-1].ID, end(runs[i-1])}
			break
		}
	}
	return page, nil
}
