package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"handoff/internal/handover"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// Prune removes the tasks whose every run ended before a time, with their files, refs
// and checkpoints, and returns their runs. It spares a task whose work was neither
// landed, applied nor discarded. A dry run only returns them.
func Prune(ctx context.Context, s *service.Service, before time.Time, dry bool) ([]*store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	ids, err := st.IdleTasks(before)
	if err != nil {
		return nil, err
	}
	needed, err := neededTasks(st)
	if err != nil {
		return nil, err
	}
	var pruned []*store.Run
	for _, id := range ids {
		t, err := st.Task(id)
		if err != nil {
			return pruned, err
		}
		reason := cmp.Or(needed[id], reasonToKeep(ctx, st, t))
		if ctx.Err() != nil {
			return pruned, context.Cause(ctx)
		}
		if reason != nil {
			s.Warnf("task %s is kept: %v", id, reason)
			continue
		}
		if !dry {
			if err := remove(ctx, s, st, id, t); err != nil {
				return pruned, err
			}
		}
		pruned = append(pruned, t...)
	}
	if dry {
		return pruned, nil
	}
	// A job that was stored a moment ago may be about to get its run.
	return pruned, errors.Join(pruneCheckpoints(s, before), handover.PruneMarks(s), st.DeleteUnstartedJobs(before.Add(-time.Minute)), workspace.EmptyTrash(s.Home.Worktree("")))
}

// neededTasks returns the tasks that an open task has yet to build on, each with that as the reason.
func neededTasks(st *store.Store) (map[string]error, error) {
	open, err := st.OpenTasks()
	needed := map[string]error{}
	for _, t := range open {
		if w := t.Worktree(); w != nil && w.IsPending() {
			needed[t.ID()] = errors.New("it has not begun; `handoff retry` or `handoff discard` it first")
			for _, id := range t.Task[0].After {
				needed[id] = fmt.Errorf("%s depends on it", t.ID())
			}
		}
	}
	return needed, err
}

// reasonToKeep returns nil unless a task's worktree is in use, or may hold work that
// exists nowhere else.
func reasonToKeep(ctx context.Context, st *store.Store, t store.Task) error {
	w := t.Worktree()
	if w == nil || w.IsGone() {
		return nil
	}
	c, err := run.OpenUnused(ctx, st, w, t.ID())
	if err != nil {
		return err
	}
	defer c.Unlock()
	unsaved, err := c.HasUnsavedWork()
	if err == nil && unsaved {
		return errors.New("`handoff land`, `handoff apply` or `handoff discard` its worktree first")
	}
	return err
}

// pruneCheckpoints removes the old checkpoints whose task is gone.
func pruneCheckpoints(s *service.Service, before time.Time) error {
	headers, err := s.Checkpoints().List()
	for _, h := range headers {
		if !h.CreatedAt.Before(before) {
			continue
		}
		if t, findErr := s.Runs().TaskOfRun(h.Task); t == nil && findErr == nil {
			err = errors.Join(err, s.Checkpoints().Remove(h.ID))
		}
	}
	return err
}

// remove deletes a task from the database first, so that no listed run is ever
// without its files.
func remove(ctx context.Context, s *service.Service, st *store.Store, id string, t store.Task) error {
	err := st.DeleteTask(id)
	if err != nil {
		return err
	}
	for _, r := range t {
		if r.State.Worktree != nil {
			err = errors.Join(err, deleteWorktree(context.WithoutCancel(ctx), s, id, r.State.Worktree))
		}
		for _, path := range []string{r.PromptPath, r.ResultPath, r.LogPath, s.Home.Progress(r.ID), s.Home.Events(r.ID), s.Home.Stderr(r.ID), run.ComparisonPath(s.Home, []string{r.ID})} {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return errors.Join(err, os.RemoveAll(s.Home.Objects(id)))
}

func deleteWorktree(ctx context.Context, s *service.Service, taskID string, w *workspace.Worktree) error {
	if w.IsGone() {
		return w.Forget()
	}
	c, err := w.Open(ctx, s.Home.Objects(taskID))
	if err != nil {
		return err
	}
	defer c.Unlock()
	return c.Delete()
}
