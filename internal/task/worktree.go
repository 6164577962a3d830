package task

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"handoff/internal/access"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// worktree returns the task's worktree, or nil if it has none any more.
func (t history) worktree() *workspace.Worktree {
	r := t.newest(func(r *store.Run) bool { return r.State.Worktree != nil })
	if r == nil {
		return nil
	}
	if _, err := os.Stat(r.State.Worktree.Path); err != nil {
		return nil
	}
	return r.State.Worktree
}

// isolate moves a draft's run into a new worktree if it asks for one, and notes
// the worktree that it works in.
func (s *Service) isolate(d *draft) error {
	w := d.task.worktree()
	if w == nil && d.Worktree {
		if err := d.task.idle(); err != nil {
			return err
		}
		made, err := workspace.NewWorktree(d.run.Cwd, s.Home.Join("worktrees", d.run.ID), s.Home.Objects(d.run.Task))
		if errors.Is(err, workspace.ErrNoRepository) {
			return Refusal{err}
		} else if err != nil {
			return err
		}
		if len(made.LeftOut) > 0 {
			s.warnf("%d untracked file(s) are too large to copy into the worktree: %s", len(made.LeftOut), text.Line(strings.Join(made.LeftOut, ", "), 200))
		}
		w, d.run.State.Worktree, d.run.Cwd = &made, &made, made.Dir
	}
	if w != nil {
		d.run.Worktree = w.Path
	}
	return nil
}

// abandonWorktree removes the worktree that was made for a run which never came to be.
func (s *Service) abandonWorktree(r *store.Run) {
	if _, _, err := s.Find(r.ID); r.State.Worktree != nil && errors.Is(err, store.ErrNoRun) {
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
func (sp Span) Changes() ([]workspace.Change, error) {
	return workspace.Changes(sp.before, sp.after, sp.objects)
}

// Diff writes the difference as a patch.
func (sp Span) Diff(w io.Writer) error { return workspace.Diff(w, sp.before, sp.after, sp.objects) }

// Span returns the span of a run and the attempts after it, or of its whole task.
// Work in progress ends now.
func (s *Service) Span(selector string, wholeTask bool) (Span, error) {
	st, r, err := s.Find(selector)
	if err != nil {
		return Span{}, err
	}
	var runs history
	if wholeTask {
		runs, err = st.Task(r.Task)
	} else if runs, err = st.Attempts(r); err == nil {
		runs = runs[len(runs.before(r.ID)):]
	}
	if err != nil {
		return Span{}, err
	}
	last := runs.newest(func(r *store.Run) bool { return !r.State.Before.IsZero() })
	if last == nil {
		return Span{}, fmt.Errorf("what %s changed is unknown: it has not worked in a git repository", r.ID)
	}
	span := Span{after: last.State.After, objects: s.Home.Objects(r.Task)}
	for _, r := range runs {
		if span.before.IsZero() && r.State.Before.Root == last.State.Before.Root {
			span.before = r.State.Before
		}
	}
	if rivals, _ := run.Rivals(st, last); len(rivals) > 0 {
		s.warnf("%s wrote in the same folder meanwhile, and its changes may be among these", rivals[0].ID)
	}
	if !last.Ended() {
		span.after, err = workspace.Take(last.Cwd, span.objects)
	}
	return span, err
}

// Apply brings the changes in a task's worktree into the user's files, all or
// none, and returns them.
func (s *Service) Apply(selector string) ([]workspace.Change, error) {
	if c := callerFromEnv(); !c.access.Exceeds(access.Ask) {
		return nil, Refuse("access %s does not allow applying changes\nLeave it to the person.", c.access)
	}
	task, w, err := s.idleWorktree(selector)
	if err != nil {
		return nil, err
	}
	lock := flock.New(s.Home.Join("runs", "apply.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	return w.Apply(s.Home.Objects(task))
}

// Discard removes a task's worktree, with whatever has not been applied.
func (s *Service) Discard(selector string) error {
	_, w, err := s.idleWorktree(selector)
	if err != nil {
		return err
	}
	return w.Remove()
}

func (s *Service) idleWorktree(selector string) (task string, w *workspace.Worktree, err error) {
	t, err := s.history(selector)
	if err != nil {
		return "", nil, err
	}
	task, w = t.last().Task, t.worktree()
	if w == nil {
		return "", nil, fmt.Errorf("task %s has no worktree: it worked in your own files, or was discarded\nSee what it changed with `handoff diff %[1]s`.", task)
	}
	return task, w, t.idle()
}
