package task

import (
	"context"
	"errors"
	"os"
	"time"

	"handoff/internal/service"
	"handoff/internal/store"
)

// Prune removes the tasks whose every run ended before a time, with their files
// and checkpoints, and returns their runs. It spares unapplied work.
// A dry run only returns them.
func Prune(ctx context.Context, s *service.Service, before time.Time, dry bool) ([]*store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	tasks, err := st.IdleTasks(before)
	if err != nil {
		return nil, err
	}
	var pruned []*store.Run
	for _, id := range tasks {
		t, err := st.Task(id)
		if err == nil && unapplied(ctx, s, t) {
			s.Warnf("task %s is kept: `handoff apply` or `handoff discard` its worktree first", id)
			continue
		}
		if err == nil && !dry {
			err = remove(s, st, id, t)
		}
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, t...)
	}
	if dry {
		return pruned, nil
	}
	// A job that was stored a moment ago may be about to get its run.
	return pruned, errors.Join(pruneCheckpoints(s, before), st.DeleteUnstartedJobs(before.Add(-time.Minute)))
}

// unapplied reports whether a task's worktree may hold work that exists nowhere else.
func unapplied(ctx context.Context, s *service.Service, t store.Task) bool {
	w := t.Worktree()
	if w == nil {
		return false
	}
	unapplied, err := w.Unapplied(ctx, s.Home.Objects(t.ID()))
	return unapplied || err != nil
}

// pruneCheckpoints removes the old checkpoints whose task is gone.
func pruneCheckpoints(s *service.Service, before time.Time) error {
	headers, err := s.Checkpoints().List()
	for _, h := range headers {
		if h.CreatedAt.Before(before) {
			if t, failed := s.Runs().TaskOfRun(h.Task); t == nil && failed == nil {
				err = errors.Join(err, s.Checkpoints().Remove(h.ID))
			}
		}
	}
	return err
}

// remove forgets a task first, so that no listed run is ever without its files.
func remove(s *service.Service, st *store.Store, id string, t store.Task) error {
	err := st.DeleteTask(id)
	if err != nil {
		return err
	}
	if w := t.Worktree(); w != nil {
		err = w.Remove()
	}
	err = errors.Join(err, os.RemoveAll(s.Home.Objects(id)))
	for _, r := range t {
		for _, path := range []string{r.PromptPath, r.ResultPath, r.LogPath, s.Home.Progress(r.ID), s.Home.Events(r.ID), s.Home.Stderr(r.ID)} {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
