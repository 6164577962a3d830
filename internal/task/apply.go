package task

import (
	"context"
	"errors"
	"fmt"

	"handoff/internal/event"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// Apply brings the work in a task's worktree into the user's files, all or none, and
// returns the changes. Only with force does it undo work that the user had not committed.
func Apply(ctx context.Context, s *service.Service, selector string, force bool) ([]workspace.Change, error) {
	t, c, err := openWorktree(ctx, s, selector, "applying")
	if err != nil {
		return nil, err
	}
	defer c.Unlock()
	if c.IsClosed() {
		return nil, errNoWorktree(t)
	}
	if err := commitLeftovers(t, c); err != nil {
		return nil, err
	}
	applied, err := c.Apply(force)
	if _, conflict := errors.AsType[*workspace.ConflictError](err); conflict {
		return nil, fmt.Errorf("%w; nothing was changed\nCommit your changes there, and have the agent merge them with `handoff land %s --resolve`.", err, t.ID())
	} else if err != nil {
		return nil, err
	}
	if applied.Kept != nil {
		s.Warnf("the agent undid your uncommitted work in %s, and you still have it; --force undoes it here too", workspace.NameFiles(applied.Kept))
	}
	if applied.Submodules != nil {
		s.Warnf("the task changes which commit these submodules are at, which apply leaves alone: %s", workspace.NameFiles(applied.Submodules))
	}
	if applied.Ignored != nil {
		s.Warnf("the agent also wrote ignored paths, which are only in %s: %s", c.Path, workspace.NameFiles(applied.Ignored))
	}
	if failed := failedCheck(s, t); failed != nil {
		s.Warnf("the task's check failed, in %s", failed.ID)
	}
	return applied.Changes, nil
}

// failedCheck returns the run in which the task's latest check failed, or nil if it passed.
func failedCheck(s *service.Service, t store.Task) *store.Run {
	checked := t.Newest(func(r *store.Run) bool {
		return r.ErrorKind == event.Check || r.Status == store.Success && policyOf(s, r).Check != ""
	})
	if checked == nil || checked.Status == store.Success {
		return nil
	}
	return checked
}

// Discard removes a task's worktree and its branch. The work stays under a ref until
// the task is pruned. It returns what to tell the person about getting it back.
func Discard(ctx context.Context, s *service.Service, selector string) (string, error) {
	t, c, err := openWorktree(ctx, s, selector, "discarding")
	if err != nil {
		return "", err
	}
	defer c.Unlock()
	if c.IsClosed() {
		return "", errNoWorktree(t)
	}
	recovery, err := c.Discard()
	if err != nil {
		return "", err
	}
	if recovery.Ignored != nil {
		s.Warnf("the ignored paths that the agent wrote are deleted: %s", workspace.NameFiles(recovery.Ignored))
	}
	advice := fmt.Sprintf("Until the task is pruned, `git branch NAME %s` gets its work back.", recovery.Ref)
	if recovery.NestedPatch != "" {
		advice += fmt.Sprintf("\n`git show %s | git apply` gets back its edits inside submodules.", recovery.NestedPatch)
	}
	for _, commit := range recovery.LeftBehind {
		advice += fmt.Sprintf("\n`git branch NAME %.12s` gets back a commit that the agent left on another HEAD.", commit)
	}
	return advice, workspace.EmptyTrash(s.Home.Worktree(""))
}
