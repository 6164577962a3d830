package task

import (
	"context"

	"handoff/internal/service"
	"handoff/internal/workspace"
)

// Work is all that a task has changed, and what has become of it.
type Work struct {
	Files []FileDiff `json:"files"` // none once it is discarded

	// The other fields are empty for a task that works in the user's own files.
	Commits []workspace.Commit `json:"commits"`
	Onto    string             `json:"onto"`    // the branch that it landed on, or would land on
	Outcome workspace.Outcome  `json:"outcome"` // empty while its worktree is in use
}

// FindWork returns the work of the task that a selector names.
func FindWork(ctx context.Context, s *service.Service, selector string) (Work, error) {
	work := Work{Files: []FileDiff{}, Commits: []workspace.Commit{}}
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
		err = markApplied(work.Files, c)
	}
	return work, err
}

func markApplied(files []FileDiff, c *workspace.Checkout) error {
	changes, err := c.Unapplied()
	unapplied := map[string]bool{}
	for _, change := range changes {
		unapplied[change.Path] = true
	}
	for i, f := range files {
		files[i].Applied = !unapplied[f.Path]
	}
	return err
}
