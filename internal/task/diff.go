package task

import (
	"context"
	"slices"

	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// FindDiff returns the diff of a run and the attempts after it, or of its whole task.
func FindDiff(ctx context.Context, s *service.Service, selector string, wholeTask bool) (run.Diff, error) {
	st, r, err := s.Runs().Find(selector)
	if err != nil {
		return nil, err
	}
	t, err := st.Task(r.Task)
	if err != nil {
		return nil, err
	}
	if wholeTask {
		return run.TaskDiff(ctx, st, t, s.Warn)
	}
	attempts := slices.DeleteFunc(t[len(t.Before(r.ID)):], func(other *store.Run) bool { return other.First() != r.First() })
	return run.DiffOf(ctx, st, attempts, s.Warn)
}
