package run

import (
	"context"
	"fmt"
	"io"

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

// TaskDiff returns the diff of a whole task, with its work in progress. For a task with
// a worktree, that is what applying it brings.
func TaskDiff(ctx context.Context, st *store.Store, t store.Task, warn func(string)) (Diff, error) {
	if w := t.LastWorktree(); w != nil && t.Last().Worktree != "" && (w.HasCommits() || w.IsPending()) {
		return w.View(ctx, st.Home.Objects(t.ID()))
	}
	return DiffOf(ctx, st, t, warn)
}

// OwnDiff is TaskDiff without the work of the tasks that t depends on.
func OwnDiff(ctx context.Context, st *store.Store, t store.Task) (Diff, error) {
	diff, err := TaskDiff(ctx, st, t, func(string) {})
	if c, ok := diff.(*workspace.Checkout); ok && err == nil {
		return c.OwnWork(), nil
	}
	return diff, err
}

// DiffOf returns what some runs of one task changed.
func DiffOf(ctx context.Context, st *store.Store, runs store.Task, warn func(string)) (_ Diff, err error) {
	objects := st.Home.Objects(runs.ID())
	last := runs.Newest(func(r *store.Run) bool { return !r.State.Before.IsZero() })
	if last == nil && runs[0].State.Opened {
		return nil, fmt.Errorf("what %s changed is unknown: it worked in the harness's own interface\nSee `git diff`.", runs[0].ID)
	}
	if last == nil {
		return nil, fmt.Errorf("what %s changed is unknown: it has not worked in a git repository", runs[0].ID)
	}
	var spans []workspace.Span
	for _, one := range runs {
		if one.State.Before.Root != last.State.Before.Root {
			continue
		}
		span := workspace.Span{Before: one.State.Before, After: one.State.After}
		switch {
		case !span.After.IsZero():
		case one.IsOnHost():
			span.After = span.Before
		case !one.Ended():
			if span.After, err = Snapshot(ctx, st, one); err != nil {
				return nil, err
			}
		default:
			warn(fmt.Sprintf("what %s changed is unknown", one.ID))
			continue
		}
		if others, _ := OtherWriters(st, one); len(others) > 0 {
			warn(fmt.Sprintf("%s wrote in the same folder meanwhile, and its changes may be among these", others[0].ID))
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

// Lines is the size of a diff.
type Lines struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

func (l Lines) String() string { return fmt.Sprintf("+%d -%d", l.Added, l.Removed) }

// CountLines returns how many lines of text a diff adds and removes.
func CountLines(diff Diff) (Lines, error) {
	counter := lineCounter{atStart: true}
	err := diff.Diff(&counter)
	return counter.Lines, err
}

// A lineCounter counts the changed lines of a patch that is written to it.
type lineCounter struct {
	Lines
	atStart, inHunk bool
}

func (c *lineCounter) Write(patch []byte) (int, error) {
	for _, b := range patch {
		switch {
		case !c.atStart:
		case b == '+' && c.inHunk:
			c.Added++
		case b == '-' && c.inHunk:
			c.Removed++
		case b == '@' || b == 'd': // which begin a hunk, and the next file's header
			c.inHunk = b == '@'
		}
		c.atStart = b == '\n'
	}
	return len(patch), nil
}
