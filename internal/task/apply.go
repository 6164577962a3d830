package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"handoff/internal/event"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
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
	if len(applied.Changes) > 0 {
		supervisor.RecordAction(s, t, store.Action{Kind: store.Apply, Files: len(applied.Changes)})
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
	if failed := t.Newest(func(r *store.Run) bool { return r.ErrorKind == event.Check }); t.Check() == store.CheckFailed {
		s.Warnf("the task's check failed, in %s", cmp.Or(failed, t.Last()).ID)
	}
	if verdict := t.Review(); verdict != "" && verdict != store.Approved {
		s.Warnf("the task's review did not approve it")
	}
	return applied.Changes, closeTask(s, t)
}

// closeTask takes a task out of the status, until its next run.
func closeTask(s *service.Service, t store.Task) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	return st.CloseTask(t)
}

// Discard removes a task's worktree and its branch. The work stays under a ref until
// the task is pruned. It returns what to tell the person about getting it back.
func Discard(ctx context.Context, s *service.Service, selector string) (string, error) {
	if t, err := s.Runs().Task(selector); err == nil && hasOnlyFailed(t) {
		return "It has no worktree, so it only leaves the status.", closeTask(s, t)
	}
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
	supervisor.RecordAction(s, t, store.Action{Kind: store.Discard, Detail: advice})
	return advice, errors.Join(warnOfDependents(s, t), workspace.EmptyTrash(s.Home.Worktree("")))
}

// hasOnlyFailed reports whether a task has ended without success, and never had files of its own.
func hasOnlyFailed(t store.Task) bool {
	w, last := t.LastWorktree(), t.Outcome()
	return last.Ended() && last.Status != store.Success && (w == nil || w.IsPending())
}
