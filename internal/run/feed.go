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
	// pageEvents and pageBytes limit how much of a task is read at a time.
	pageEvents = 60
	pageBytes  = 2 << 20
	// updateBytes limits the new events of a run in one update. If there are more, the
	// feed skips to the last page.
	updateBytes = 256 << 10
)

// A Position is a point in a task's events: a byte offset in one run's events file.
type Position struct {
	Run    string `json:"run"`
	Offset int64  `json:"offset"`
}

// An Excerpt is consecutive events of one run, folded. An event's place is the offset of
// its first line, so the places of different pages and updates fit into one list.
type Excerpt struct {
	Run    string
	Events []event.Change
}

// A Page is consecutive events of a task, oldest first.
type Page struct {
	Excerpts []Excerpt
	Earlier  *Position // where the page begins; nil at the start of the task
}

// An Update is what has happened in a task since the last one.
type Update struct {
	// Runs holds the task's runs, and Delegated the runs of the tasks that they started.
	// Both are nil unless Runs, Delegated or Worktree has changed.
	Runs, Delegated []*store.Run
	Worktree        bool // whether the task has a worktree to apply or discard
	Page
	// Reset means that Page is the last page of the task, and replaces all that was sent before.
	Reset bool
}

// A Feed follows a task across its runs. It never reads all of the task's events,
// and starts no agent.
type Feed struct {
	store     *store.Store
	task      string
	runs      store.Task // of the type that the store returns, or DeepEqual would never match
	delegated []*store.Run
	worktree  bool
	offsets   map[string]int64 // how far each run has been read; fullyRead once it has ended
	folders   runFolders
}

const fullyRead = -1

// runFolders holds the folding state of each run, by its id.
type runFolders map[string]*event.Folder

// fold folds the next events of a run.
func (f runFolders) fold(id string, events []storedEvent) Excerpt {
	if f[id] == nil {
		f[id] = &event.Folder{}
	}
	changes := make([]event.Change, len(events))
	for i, e := range events {
		changes[i] = f[id].Add(e.offset, e.Event)
	}
	return Excerpt{id, event.Merge(changes)}
}

// NewFeed returns the feed of the task that a selector names.
func NewFeed(history History, selector string) (*Feed, error) {
	st, r, err := history.Find(selector)
	if err != nil {
		return nil, err
	}
	return &Feed{store: st, task: r.Task}, nil
}

// Next returns what is new, without waiting. The first update is a reset, and so
// is an update that would exceed updateBytes.
func (f *Feed) Next(ctx context.Context) (u Update, err error) {
	// Runs are read before events, so that a run is not seen to end before its last event.
	runs, err := f.store.Task(f.task)
	if err != nil {
		return u, err
	}
	if len(runs) == 0 {
		return u, store.ErrNoRun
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
		u.Excerpts, err = f.readNew()
		if !errors.Is(err, errFarBehind) {
			return u, err
		}
	}
	u.Reset = true
	f.offsets, f.folders = map[string]int64{}, runFolders{}
	for _, r := range runs {
		f.offsets[r.ID] = eventsEnd(f.store, r)
	}
	u.Page, err = readLastPage(ctx, f.store, runs, f.folders, func(r *store.Run) int64 { return f.offsets[r.ID] })
	for _, r := range runs {
		if r.Ended() {
			f.offsets[r.ID] = fullyRead
		}
	}
	return u, err
}

func (f *Feed) readNew() (excerpts []Excerpt, err error) {
	for _, r := range f.runs {
		if f.offsets[r.ID] == fullyRead {
			continue
		}
		var events []storedEvent
		events, f.offsets[r.ID], err = eventsAfter(f.store, r, f.offsets[r.ID], updateBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(events) > 0 {
			excerpts = append(excerpts, f.folders.fold(r.ID, events))
		}
		if r.Ended() {
			f.offsets[r.ID] = fullyRead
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
	written := eventsEnd(st, last)
	page, err := readLastPage(ctx, st, runs.Through(last.ID), runFolders{}, func(r *store.Run) int64 {
		if r.ID == last.ID {
			return min(end.Offset, written)
		}
		return eventsEnd(st, r)
	})
	if err != nil {
		return Page{}, err
	}
	if end.Offset < written || !last.Ended() {
		// An event that is still partial here continues in a later page or update, which shows it.
		excerpt := &page.Excerpts[len(page.Excerpts)-1]
		excerpt.Events = slices.DeleteFunc(excerpt.Events, func(c event.Change) bool { return c.Partial })
	}
	return page, nil
}

// readLastPage returns the last page of runs. It reads each run up to the offset that end returns.
func readLastPage(ctx context.Context, st *store.Store, runs []*store.Run, folders runFolders, end func(*store.Run) int64) (page Page, err error) {
	count, size := 0, int64(0)
	for i, r := range slices.Backward(runs) {
		to := end(r)
		events, from, err := eventsBefore(st, r, to, pageEvents-count, pageBytes-size)
		if errors.Is(err, fs.ErrNotExist) {
			// The run has no events file, so show whatever else it recorded.
			_ = Replay(ctx, st, r, func(e event.Event) { events = append(events, storedEvent{e, int64(len(events))}) })
		} else if err != nil {
			return Page{}, err
		}
		excerpt := folders.fold(r.ID, events)
		page.Excerpts = slices.Insert(page.Excerpts, 0, excerpt)
		count, size = count+max(len(excerpt.Events), 1), size+to-from
		if from > 0 {
			page.Earlier = &Position{r.ID, from}
			break
		}
		if i > 0 && (count >= pageEvents || size >= pageBytes) {
			page.Earlier = &Position{runs[i-1].ID, end(runs[i-1])}
			break
		}
	}
	return page, nil
}
