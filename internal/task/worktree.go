package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gofrs/flock"

	"handoff/internal/access"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// useWorktree moves the run into a new worktree if it asks for one, and notes
// the worktree that it works in.
func (p *pendingRun) useWorktree(ctx context.Context) error {
	s := p.service
	w := p.task.Worktree()
	if w == nil && p.Worktree {
		if err := p.task.CheckIdle(); err != nil {
			return err
		}
		made, err := workspace.NewWorktree(ctx, p.run.Cwd, s.Home.Join("worktrees", p.run.ID), s.Home.Objects(p.run.Task))
		if errors.Is(err, workspace.ErrNoRepository) {
			return refusal.Error{Err: err}
		} else if err != nil {
			return err
		}
		if len(made.LeftOut) > 0 {
			s.Warnf("%d untracked file(s) are too large to copy into the worktree: %s", len(made.LeftOut), text.Line(strings.Join(made.LeftOut, ", "), 200))
		}
		w, p.run.State.Worktree, p.run.Cwd = &made, &made, made.Dir
	}
	if w != nil {
		p.run.Worktree = w.Path
	}
	return nil
}

// removeUnusedWorktree removes the worktree that was made for the run, if the run was never stored.
func (p *pendingRun) removeUnusedWorktree() {
	s, r := p.service, p.run
	if _, _, err := s.Runs().Find(r.ID); r.State.Worktree != nil && errors.Is(err, store.ErrNoRun) {
		if err := r.State.Worktree.Remove(); err != nil {
			s.Warn(err.Error())
		}
	}
}

// A Span is the files before and after some work.
type Span struct {
	before, after workspace.Snapshot
	objects       string
}

// Changes lists the files that differ.
func (sp Span) Changes(ctx context.Context) ([]workspace.Change, error) {
	return workspace.Changes(ctx, sp.before, sp.after, sp.objects)
}

// Diff writes the difference as a patch.
func (sp Span) Diff(ctx context.Context, w io.Writer) error {
	return workspace.Diff(ctx, w, sp.before, sp.after, sp.objects)
}

// FindSpan returns the span of a run and the attempts after it, or of its whole task.
// Work in progress ends now.
func FindSpan(ctx context.Context, s *service.Service, selector string, wholeTask bool) (Span, error) {
	st, r, err := s.Runs().Find(selector)
	if err != nil {
		return Span{}, err
	}
	var runs store.Task
	if wholeTask {
		runs, err = st.Task(r.Task)
	} else if runs, err = st.Attempts(r); err == nil {
		runs = runs[len(runs.Before(r.ID)):]
	}
	if err != nil {
		return Span{}, err
	}
	last := runs.Newest(func(r *store.Run) bool { return !r.State.Before.IsZero() })
	if last == nil {
		return Span{}, fmt.Errorf("what %s changed is unknown: it has not worked in a git repository", r.ID)
	}
	span := Span{after: last.State.After, objects: s.Home.Objects(r.Task)}
	for _, r := range runs {
		if span.before.IsZero() && r.State.Before.Root == last.State.Before.Root {
			span.before = r.State.Before
		}
	}
	if others, _ := run.OtherWriters(st, last); len(others) > 0 {
		s.Warnf("%s wrote in the same folder meanwhile, and its changes may be among these", others[0].ID)
	}
	if !last.Ended() {
		span.after, err = workspace.Take(ctx, last.Cwd, span.objects)
	}
	return span, err
}

// Apply brings the changes in a task's worktree into the user's files, all or
// none, and returns them.
func Apply(ctx context.Context, s *service.Service, selector string) ([]workspace.Change, error) {
	if c := access.CurrentCaller(); !c.Level.Exceeds(access.Ask) {
		return nil, refusal.Errorf("access %s does not allow applying changes\nLeave it to the person.", c.Level)
	}
	task, w, err := idleWorktree(s, selector)
	if err != nil {
		return nil, err
	}
	lock := flock.New(s.Home.Join("runs", "apply.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	return w.Apply(ctx, s.Home.Objects(task))
}

// Discard removes a task's worktree, with whatever has not been applied.
func Discard(s *service.Service, selector string) error {
	_, w, err := idleWorktree(s, selector)
	if err != nil {
		return err
	}
	return w.Remove()
}

func idleWorktree(s *service.Service, selector string) (task string, w *workspace.Worktree, err error) {
	t, err := s.Runs().Task(selector)
	if err != nil {
		return "", nil, err
	}
	task, w = t.ID(), t.Worktree()
	if w == nil {
		return "", nil, fmt.Errorf("task %s has no worktree: it worked in your own files, or was discarded\nSee what it changed with `handoff diff %[1]s`.", task)
	}
	return task, w, t.CheckIdle()
}
