package task

import (
	"context"
	"maps"
	"slices"

	"handoff/internal/service"
	"handoff/internal/workspace"
)

// Work is all that a task has changed, and what has become of it.
type Work struct {
	Files []FileDiff `json:"files"` // none once it is discarded

	// The other fields are empty for a task that works in the user's own files.
	Commits []workspace.WorkCommit `json:"commits"`
	Onto    string                 `json:"onto"`    // the branch that it landed on, or would land on
	Outcome workspace.Outcome      `json:"outcome"` // empty while its worktree is in use
	// Undone names the files whose applied changes the task has since undone. They are not
	// among Files, but the next Apply undoes them for the user too.
	Undone []string `json:"undone,omitempty"`
}

// FindWork returns the work of the task that a selector names.
func FindWork(ctx context.Context, s *service.Service, selector string) (Work, error) {
	work := Work{Files: []FileDiff{}, Commits: []workspace.WorkCommit{}}
	t, err := s.Runs().Task(selector)
	if err != nil {
		return work, err
	}
	if w := t.LastWorktree(); w != nil && t.Last().Worktree != "" {
		work.Outcome = w.ClosedBy()
	}
	if work.Outcome == workspace.Discarded {
		return work, nil
	}
	diff, err := FindDiff(ctx, s, selector, true)
	if err != nil {
		return work, err
	}
	if work.Files, err = Files(diff); err != nil {
		return work, err
	}
	c, inWorktree := diff.(*workspace.Checkout)
	if !inWorktree {
		return work, nil
	}
	commits, err := c.Commits()
	if err != nil {
		return work, err
	}
	work.Onto, work.Commits = c.Onto, append(work.Commits, commits...)
	if c.WasApplied() && !c.IsClosed() {
		err = work.markApplied(c)
	}
	return work, err
}

func (w *Work) markApplied(c *workspace.Checkout) error {
	changes, err := c.Unapplied()
	unapplied := map[string]bool{}
	for _, change := range changes {
		unapplied[change.Path] = true
	}
	for i, f := range w.Files {
		w.Files[i].Applied = !unapplied[f.Path]
		delete(unapplied, f.Path)
	}
	w.Undone = slices.Sorted(maps.Keys(unapplied))
	return err
}
