package task

import (
	"errors"
	"os"
	"time"

	"handoff/internal/store"
)

// Prune removes the tasks whose every run ended before a time, with their files,
// and returns their runs. A dry run only returns them.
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
		if err == nil && !dry {
			err = s.remove(st, id, t)
		}
		if err != nil {
			return pruned, err
		}
		pruned = append(pruned, t...)
	}
	return pruned, nil
}

// remove forgets a task first, so that no listed run is ever without its files.
func (s *Service) remove(st *store.Store, id string, t history) error {
	if err := st.DeleteTask(id); err != nil {
		return err
	}
	err := os.RemoveAll(s.Home.Objects(id))
	for _, r := range t {
		for _, path := range []string{r.PromptPath, r.ResultPath, r.LogPath, s.Home.Progress(r.ID), s.Home.Events(r.ID)} {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
