package task

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// maxRivals bounds the backends that one prompt goes to.
const maxRivals = 8

// RunRivals dispatches the same new task on each of several backends, in worktrees from
// the same start. It starts all of them or none.
func RunRivals(ctx context.Context, s *service.Service, req Request, backends []string) (started []*store.Run, err error) {
	switch {
	case len(backends) > maxRivals:
		return nil, refusal.Errorf("--backend names %d backends, and the limit is %d", len(backends), maxRivals)
	case req.Land:
		return nil, refusal.Errorf("--land would land every backend's work\nLeave it out, and pick one afterwards with `handoff land`.")
	case req.Model != "":
		return nil, refusal.Errorf("--model would go to every backend\nLeave it out, and give each backend its model in the config.")
	}
	req.Worktree = true
	var rivals []*pendingRun
	for _, name := range backends {
		req.Backend = strings.TrimSpace(name)
		if req.Backend == "" {
			return nil, refusal.Errorf("--backend has an empty entry\nGive backends as in --backend codex,opus.")
		}
		p, err := newTask(ctx, s, req)
		if err != nil {
			return nil, err
		}
		if err := p.accept(ctx); err != nil {
			return nil, err
		}
		rivals, req.PromptFile = append(rivals, p), "" // a reserved id is the first one's
	}
	defer func() {
		if err == nil {
			return
		}
		for _, p := range rivals {
			p.abandon(context.WithoutCancel(ctx))
		}
	}()
	if err := prepareRivals(ctx, rivals); err != nil {
		return nil, err
	}
	for _, p := range rivals {
		r, err := p.start(ctx)
		if err != nil {
			return nil, err
		}
		started = append(started, r)
	}
	return started, nil
}

// prepareRivals makes all the worktrees before any agent starts, the later ones as copies of the first.
func prepareRivals(ctx context.Context, rivals []*pendingRun) error {
	var ids []string
	for i, p := range rivals {
		if i > 0 {
			p.newWorktree.rival = rivals[0]
		}
		if err := p.prepare(ctx); err != nil {
			return err
		}
		ids = append(ids, p.run.ID)
	}
	for _, p := range rivals {
		p.run.Rivals = ids
	}
	return nil
}

// abandon undoes what prepare and start did, as far as they came.
func (p *pendingRun) abandon(ctx context.Context) {
	if p.run.ID != "" {
		_, _ = Cancel(ctx, p.service, p.run.ID) // it may not have been stored
		p.removeUnusedWorktree(ctx)
	}
}

// pickedRival returns the rival of t whose work the person has landed or applied, or nil.
// It is also nil if they have gone on with t since.
func pickedRival(s *service.Service, t store.Task) store.Task {
	isPick := func(a store.Action) bool {
		return (a.Kind == store.Land || a.Kind == store.Apply) && a.At.After(t.Last().StartedAt)
	}
	for _, id := range t[0].Rivals {
		if id == t.ID() {
			continue
		}
		rival, _ := s.Runs().TaskOfRun(id) // it may have been pruned
		if rival.Newest(func(r *store.Run) bool { return slices.ContainsFunc(r.Actions, isPick) }) != nil {
			return rival
		}
	}
	return nil
}

// Compare sets the tasks that the selectors name side by side. One selector stands for its
// task's rivals too.
func Compare(ctx context.Context, s *service.Service, selectors []string) (run.Comparison, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	var tasks []store.Task
	for _, selector := range selectors {
		t, err := s.Runs().Task(selector)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(tasks, func(other store.Task) bool { return other.ID() == t.ID() }) {
			tasks = append(tasks, t)
		}
	}
	if len(selectors) == 1 && tasks[0][0].Rivals != nil {
		ids := tasks[0][0].Rivals
		tasks = nil
		for _, id := range ids {
			t, err := s.Runs().TaskOfRun(id)
			if err != nil {
				return nil, err
			} else if t != nil { // it may have been pruned
				tasks = append(tasks, t)
			}
		}
	}
	return run.Compare(ctx, st, tasks)
}
