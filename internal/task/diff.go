package task

import (
	"context"
	"slices"
	"strings"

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
	if live := t.Live(); live != nil && live.IsOnHost() && live.HostRun != "" && (wholeTask || live.First() == r.First()) {
		c, err := previewFromHost(ctx, s, t, live)
		if err != nil {
			s.Warnf("this leaves out what %s has done so far: %s", live.ID, strings.SplitN(err.Error(), "\n", 2)[0])
		} else if wholeTask {
			return c, nil
		}
	}
	if wholeTask {
		return run.TaskDiff(ctx, st, t, s.Warn)
	}
	attempts := slices.DeleteFunc(t[len(t.Before(r.ID)):], func(other *store.Run) bool { return other.First() != r.First() })
	return run.DiffOf(ctx, st, attempts, s.Warn)
}
