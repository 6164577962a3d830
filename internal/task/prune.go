package task

import (
	"errors"
	"os"
	"time"

	"handoff/internal/store"
)

// Prune removes the tasks whose every run ended before a time, with their files
// and checkpoints, and returns their runs. It spares unapplied work.
// A dry run only returns them.
func (s *Service) Prune(before time.Time, dry bool) ([]*store.Run, error) {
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
		if err == nil && s.unapplied(t) {
			s.warnf("task %s is kept: `handoff apply` or `handoff discard` its worktree first", id)
			continue
		}
		if err == nil && !dry {
			err = s.remove(st, id, t)
		}
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, t...)
	}
	if dry {
		return pruned, nil
	}
	return pruned, errors.Join(s.pruneCheckpoints(before), s.pruneWindows(st, before))
}

// unapplied reports whether a task's worktree may hold work that exists nowhere else.
func (s *Service) unapplied(t history) bool {
	w := t.worktree()
	if w == nil {
		return false
	}
	unapplied, err := w.Unapplied(s.Home.Objects(t.last().Task))
	return unapplied || err != nil
}

// pruneCheckpoints removes the old checkpoints whose task is gone.
func (s *Service) pruneCheckpoints(before time.Time) error {
	headers, err := s.Checkpoints().List()
	for _, h := range headers {
		if h.CreatedAt.Before(before) {
			if t, failed := s.taskOf(h.Task, ""); t == nil && failed == nil {
				err = errors.Join(err, s.Checkpoints().Remove(h.ID))
			}
		}
	}
	return err
}

// remove forgets a task first, so that no listed run is ever without its files.
func (s *Service) remove(st *store.Store, id string, t history) error {
	err := st.DeleteTask(id)
	if err != nil {
		return err
	}
	if w := t.worktree(); w != nil {
		err = w.Remove()
	}
	err = errors.Join(err, os.RemoveAll(s.Home.Objects(id)))
	for _, r := range t {
		for _, path := range []string{r.PromptPath, r.ResultPath, r.LogPath, s.Home.Progress(r.ID), s.Home.Events(r.ID)} {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
