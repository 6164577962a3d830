package task

import (
	"context"
	"fmt"
	"io"
	"slices"

	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A Diff is what some work changed.
type Diff interface {
	// Changes lists the files that differ.
	Changes() ([]workspace.Change, error)
	// Diff writes the difference as a patch.
	Diff(io.Writer) error
}

// FindDiff returns the diff of a run and the attempts after it, or of its whole task.
// For a task with a worktree, that is what Apply brings. Work in progress is included.
func FindDiff(ctx context.Context, s *service.Service, selector string, wholeTask bool) (Diff, error) {
	st, r, err := s.Runs().Find(selector)
	if err != nil {
		return nil, err
	}
	t, err := st.Task(r.Task)
	if err != nil {
		return nil, err
	}
	objects := s.Home.Objects(r.Task)
	if w := t.LastWorktree(); wholeTask && w != nil && t.Last().Worktree != "" && w.HasCommits() {
		return w.View(ctx, objects)
	}
	runs := t
	if !wholeTask {
		runs = slices.DeleteFunc(slices.Clone(t[len(t.Before(r.ID)):]), func(other *store.Run) bool { return other.First() != r.First() })
	}
	last := runs.Newest(func(r *store.Run) bool { return !r.State.Before.IsZero() })
	if last == nil {
		return nil, fmt.Errorf("what %s changed is unknown: it has not worked in a git repository", r.ID)
	}
	var spans []workspace.Span
	for _, one := range runs {
		if one.State.Before.Root != last.State.Before.Root {
			continue
		}
		span := workspace.Span{Before: one.State.Before, After: one.State.After}
		if span.After.IsZero() && !one.Ended() {
			if span.After, err = run.Snapshot(ctx, st, one); err != nil {
				return nil, err
			}
		} else if span.After.IsZero() {
			s.Warnf("what %s changed is unknown", one.ID)
			continue
		}
		if others, _ := run.OtherWriters(st, one); len(others) > 0 {
			s.Warnf("%s wrote in the same folder meanwhile, and its changes may be among these", others[0].ID)
		}
		spans = append(spans, span)
	}
	spans, err = workspace.JoinSpans(ctx, spans, objects)
	return spanDiff{ctx, spans, objects}, err
}

// A spanDiff is the Diff of snapshots that were taken around runs.
type spanDiff struct {
	ctx     context.Context
	spans   []workspace.Span
	objects string
}

func (d spanDiff) Changes() (all []workspace.Change, err error) {
	listed := map[string]bool{}
	for _, span := range d.spans {
		changes, err := workspace.Changes(d.ctx, span.Before, span.After, d.objects)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			if !listed[change.Path] {
				listed[change.Path] = true
				all = append(all, change)
			}
		}
	}
	return all, nil
}

func (d spanDiff) Diff(w io.Writer) error {
	for _, span := range d.spans {
		if err := workspace.Diff(d.ctx, w, span.Before, span.After, d.objects); err != nil {
			return err
		}
	}
	return nil
}
