package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/workspace"
)

// LandOptions say where and how a task lands.
type LandOptions struct {
	supervisor.LandOptions
	// Resolve gives a conflict or a failed check to the task's agent, and lands again.
	Resolve bool
	// Background keeps that agent's run going if the landing is interrupted.
	Background bool
}

// Land puts a task's commits on a branch, after checking them there. A task that has
// already landed is no error.
func Land(ctx context.Context, s *service.Service, selector string, o LandOptions) (workspace.Landing, error) {
	// Mending a conflict may break the check, so the agent gets one turn for each.
	asked := map[bool]bool{}
	for {
		landing, err := landOnce(ctx, s, selector, o)
		isConflict, resolvable := supervisor.ClassifyLandError(err)
		switch {
		case !resolvable || asked[isConflict]:
			return landing, err
		case !o.Resolve:
			return landing, fmt.Errorf("%w\nHave its agent mend that with `handoff land %s --resolve`.", err, selector)
		}
		asked[isConflict] = true
		if err := resolve(ctx, s, selector, o, err); err != nil {
			return landing, err
		}
	}
}

func landOnce(ctx context.Context, s *service.Service, selector string, o LandOptions) (workspace.Landing, error) {
	t, c, err := openWorktree(ctx, s, selector, "landing")
	if err != nil {
		return workspace.Landing{}, err
	}
	defer c.Unlock()
	if branch := c.LandedOn(); branch != "" {
		return workspace.Landing{Branch: branch, Commits: []string{}}, nil
	} else if c.IsClosed() {
		return workspace.Landing{}, errNoWorktree(t)
	}
	landing, err := supervisor.Land(ctx, s, t, c, o.LandOptions)
	if err != nil {
		return landing, err
	}
	st, err := s.Store()
	if err != nil {
		return landing, err
	}
	st.Announce(t.Outcome(), store.Landed)
	return landing, st.CloseTask(t)
}

// resolve merges the branch into the task's worktree, and has the task's agent mend cause.
func resolve(ctx context.Context, s *service.Service, selector string, o LandOptions, cause error) error {
	t, c, err := openWorktree(ctx, s, selector, "landing")
	if err != nil {
		return err
	}
	author := t.Author()
	req := Request{Backend: author.Backend, NoProjectDefaults: true, Background: o.Background}
	branch, conflicts := cmp.Or(o.Onto, c.Onto), []string(nil)
	if t.Host() == "" {
		branch, conflicts, err = c.MergeBranch(o.Onto)
	} else { // the merge is begun there
		req.Feedback = supervisor.MergeFeedback(o.Onto, cause)
	}
	c.Unlock()
	if err != nil {
		return err
	}
	req.Prompt = supervisor.ResolvePrompt(branch, conflicts, cause)
	if author != t.Last() {
		req.Access = author.Access // and not that of a later review
	}
	first, err := Resume(ctx, s, t.ID(), req)
	if err != nil {
		return fmt.Errorf("%w, and its agent cannot be asked: %w", cause, err)
	}
	reason, _, _ := strings.Cut(cause.Error(), "\n")
	supervisor.RecordAction(s, t, store.Action{Kind: store.Resolve, Branch: branch, Detail: reason})
	o.Progress(fmt.Sprintf("%s: %s; %s is mending that on %s", t.ID(), reason, first.ID, first.Backend))
	st, err := s.Store()
	if err != nil {
		return err
	}
	last, err := run.Wait(ctx, st, first)
	switch {
	case ctx.Err() != nil && o.Background:
		o.Progress(first.ID + " goes on: land again when it has ended")
		return context.Cause(ctx)
	case ctx.Err() != nil:
		_, cancelErr := Cancel(context.WithoutCancel(ctx), s, first.ID)
		return errors.Join(context.Cause(ctx), cancelErr)
	case err != nil:
		return err
	case last.Status != store.Success:
		return fmt.Errorf("%s, and %s, which was to mend that, ended as %s\nSee `handoff show %[2]s`.", reason, last.ID, last.Status)
	}
	return nil
}
