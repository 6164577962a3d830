package handover

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

func sourceOfRun(r *store.Run) checkpoint.Source {
	return checkpoint.Source{Backend: r.Backend, Harness: r.Harness, Model: r.Model, SessionID: r.SessionID, Run: r.ID, Dir: r.Cwd}
}

// readTask adds a task to a builder: first what the task began from, and then, in
// order, its runs and the work that the person did in its sessions between them.
func readTask(ctx context.Context, s *service.Service, builder *checkpoint.Builder, t store.Task) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	if t.BeganElsewhere() { // the last import's checkpoint has all that came before it
		t = t.SinceImportedHistory()
	}
	if err := readBeginning(ctx, s, builder, t[0]); err != nil {
		return err
	}
	outside := findOutsideWork(ctx, s, t)
	lastSession := t[0].State.Origin.Session
	filter := newSwitchFilter(s, builder.Add)
	addOutsideWork := func() {
		work := outside[0]
		outside = outside[1:]
		// A session that continued by itself has not seen what others did meanwhile.
		if work.source.SessionID != lastSession {
			work.source.Backend, lastSession = "", ""
		}
		builder.Begin(work.source)
		for _, e := range work.events {
			filter.add(e)
		}
		filter.finish()
	}
	for i, r := range t {
		for len(outside) > 0 && outside[0].began.Before(r.State.Began) {
			addOutsideWork()
		}
		if i > 0 && r.Status == store.Interrupted && r.State.Began.IsZero() {
			continue // cancelled while it was queued
		}
		if i > 0 && (r.Origins() != nil || r.State.Import != nil) {
			if err := inherit(s, builder, r.Checkpoint); err != nil {
				return err
			}
		}
		lastSession = r.SessionID
		if r.State.Import != nil {
			continue // no agent worked in it
		}
		builder.Begin(sourceOfRun(r))
		if err := readRun(ctx, st, r, withoutMaintenance(r, filter.add)); err != nil {
			return err
		}
		filter.finish()
	}
	for len(outside) > 0 {
		addOutsideWork()
	}
	return context.Cause(ctx)
}

// readRun emits a run's events. In a worktree, the files that its commands changed
// have been committed, so git no longer shows them: they are emitted as edits.
func readRun(ctx context.Context, st *store.Store, r *store.Run, emit func(event.Event)) error {
	edited := map[string]bool{}
	err := run.Replay(ctx, st, r, func(e event.Event) {
		if e.Kind == event.Edit && e.Outcome == event.OK {
			edited[e.Path], edited[filepath.Join(r.Cwd, e.Path)] = true, true
		}
		emit(e)
	})
	for _, name := range r.ChangedFiles {
		if path := filepath.Join(r.Worktree, name); r.Branch != "" && !edited[path] {
			emit(event.Event{Kind: event.Edit, Path: path, Outcome: event.OK})
		}
	}
	return err
}

func readBeginning(ctx context.Context, s *service.Service, builder *checkpoint.Builder, first *store.Run) error {
	if first.State.ForkOf == "" {
		return inherit(s, builder, first.Checkpoint)
	}
	parent, err := s.Runs().TaskOfRun(first.State.ForkOf)
	if err != nil {
		return err
	}
	if parent == nil {
		s.Warnf("the task that %s was forked from has been pruned", first.ID)
		return nil
	}
	return readTask(ctx, s, builder, parent.Through(first.State.ForkOf))
}

// inherit adds the stored checkpoint with an id to a builder, unless the id is "".
func inherit(s *service.Service, builder *checkpoint.Builder, id string) error {
	if id == "" {
		return nil
	}
	c, err := s.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	builder.Inherit(c)
	return nil
}

// withoutMaintenance keeps a command such as /compact from counting as r's request.
func withoutMaintenance(r *store.Run, emit func(event.Event)) func(event.Event) {
	h := all.Lookup(r.Harness)
	return func(e event.Event) {
		if e.Kind == event.Prompt && h != nil {
			if command, _, _ := h.SlashCommand(e.Text); command.Maintenance {
				return
			}
		}
		emit(e)
	}
}

// outsideWork is what happened in one of a task's sessions between two runs, as
// after `handoff open`.
type outsideWork struct {
	source checkpoint.Source
	began  time.Time
	events []event.Event
}

// findOutsideWork returns the outside work in all of a task's sessions, oldest first.
func findOutsideWork(ctx context.Context, s *service.Service, t store.Task) []outsideWork {
	var work []outsideWork
	seen := map[string]bool{"": true}
	search := func(source checkpoint.Source, since time.Time) {
		if seen[source.SessionID] {
			return
		}
		seen[source.SessionID] = true
		found, ok := session.Find(s, source.Harness, source.SessionID)
		if !ok || !found.UpdatedAt.After(since) {
			return
		}
		more, err := readOutsideWork(ctx, t, found, source, since)
		if err != nil {
			s.Warnf("what happened in session %s outside handoff is unknown: %v", found.ID, err)
		}
		work = append(work, more...)
	}
	for _, r := range t {
		for _, o := range r.Origins() {
			search(checkpoint.Source{Backend: o.Backend, Harness: o.Harness, Model: o.Model, SessionID: o.Session, Dir: r.Cwd}, o.ReadAt)
		}
		if r.Ended() {
			search(sourceOfRun(r), *r.EndedAt)
		}
	}
	slices.SortStableFunc(work, func(a, b outsideWork) int { return a.began.Compare(b.began) })
	return work
}

// readOutsideWork returns a session's events after since that belong to no run of
// t, grouped by the gap between runs in which they happened.
func readOutsideWork(ctx context.Context, t store.Task, found harness.Session, source checkpoint.Source, since time.Time) (work []outsideWork, err error) {
	source.Run = ""
	gap := -1
	_, err = session.Read(ctx, &found, func(e event.Event) {
		if !e.Time.After(since) {
			return
		}
		runsBegun := 0
		for _, r := range t {
			if r.State.Began.IsZero() || r.State.Began.After(e.Time) {
				continue
			}
			if r.SessionID == found.ID && (!r.Ended() || !r.EndedAt.Before(e.Time)) {
				return // the event is this run's
			}
			runsBegun++
		}
		if runsBegun != gap {
			gap = runsBegun
			work = append(work, outsideWork{source: source, began: e.Time})
		}
		last := &work[len(work)-1]
		last.events = append(last.events, e)
	})
	return work, err
}
