package task

import (
	"errors"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// maxDependencies bounds --after.
const maxDependencies = 64

// planAfter validates the tasks that the run builds on, and plans the worktree that
// its supervisor makes from their work.
func (p *pendingRun) planAfter() (err error) {
	switch {
	case len(p.After) > maxDependencies:
		return refusal.Errorf("--after names %d runs, and the limit is %d\nHave a task in between build on some of them.", len(p.After), maxDependencies)
	case p.Base != "":
		return refusal.Errorf("--after starts from the work of those tasks\nLeave --base out.")
	}
	if p.run.Cwd, err = run.Folder(p.Dir); err != nil {
		return err
	}
	// The worktree that this is called from may be gone by the time that the run starts.
	if t, _ := p.service.Runs().TaskOfRun(workspace.TaskAt(p.service.Home.Worktree(""), p.run.Cwd)); t.LastWorktree() != nil {
		p.run.Cwd, _ = t.LastWorktree().ToOrigin(p.run.Cwd)
		p.Dir = ""
	}
	callers, err := callersTasks(p.service)
	if err != nil {
		return err
	}
	for _, selector := range p.After {
		t, err := p.findDependency(strings.TrimSpace(selector))
		if err != nil {
			return err
		}
		if caller := waitsForOneOf(p.service, t, callers, map[string]bool{}); caller != "" {
			return refusal.Errorf("the run would wait for task %s, which dispatched it and would wait in turn\nDispatch it when that has ended.", caller)
		}
		if !slices.Contains(p.run.After, t.ID()) {
			p.run.After = append(p.run.After, t.ID())
		}
	}
	p.newWorktree = new(worktreePlan)
	return nil
}

func (p *pendingRun) findDependency(selector string) (store.Task, error) {
	if selector == "" {
		return nil, refusal.Errorf("--after has an empty entry\nGive runs as in --after 1,2.")
	}
	t, err := p.service.Runs().Task(selector)
	if errors.Is(err, store.ErrNoRun) {
		return nil, refusal.Error{Err: err}
	} else if err != nil {
		return nil, err
	}
	switch w := t.LastWorktree(); {
	case w == nil || t.Last().Worktree == "":
		return nil, refusal.Errorf("task %s has no worktree, so it has no commits to build on\nOnly a task that was run with --worktree can be named in --after.", t.ID())
	case w.ClosedBy() == workspace.Discarded:
		return nil, refusal.Errorf("task %s has no worktree any more: it was discarded\nLeave it out of --after.", t.ID())
	case !paths.Same(workspace.Project(w.Origin), workspace.Project(p.run.Cwd)):
		return nil, refusal.Errorf("task %s is in another repository, %s\nRun this there, or leave it out of --after.", t.ID(), w.Origin)
	}
	return t, run.CheckClosed(p.service.Home, t)
}

// callersTasks returns the task of the agent that calls, that of the agent which dispatched
// that one, and so on. It is empty for a person.
func callersTasks(s *service.Service) (tasks []string, err error) {
	for id := access.CurrentCaller().Run; id != ""; {
		_, r, err := s.Runs().Find(id)
		if errors.Is(err, store.ErrNoRun) {
			break
		} else if err != nil {
			return nil, err
		}
		tasks, id = append(tasks, r.Task), r.Parent
	}
	return tasks, nil
}

// waitsForOneOf returns the one of the tasks ids that t is, or still waits for, or "".
func waitsForOneOf(s *service.Service, t store.Task, ids []string, seen map[string]bool) string {
	if len(ids) == 0 || t.Live() == nil || seen[t.ID()] {
		return ""
	}
	if slices.Contains(ids, t.ID()) {
		return t.ID()
	}
	seen[t.ID()] = true
	for _, id := range t.Live().WaitingFor {
		dependency, _ := s.Runs().TaskOfRun(id) // t's supervisor reports one that cannot be read
		if found := waitsForOneOf(s, dependency, ids, seen); found != "" {
			return found
		}
	}
	return ""
}

// failedDependency returns the task that has failed or was discarded, and so keeps t's
// worktree from being made, or nil.
func failedDependency(s *service.Service, t store.Task) store.Task {
	if w := t.Worktree(); w == nil || !w.IsPending() {
		return nil
	}
	for _, id := range t[0].After {
		if dependency, _ := s.Runs().TaskOfRun(id); dependency != nil { // the supervisor reports one that is gone
			if blocker := dependency.Blocker(); blocker != nil && blocker.Ended() {
				return dependency
			}
		}
	}
	return nil
}

// firstFailures remembers its answers by task, so that a long chain is followed only once.
type firstFailures map[string]store.Task

// of follows t's failed dependencies to the one that is not itself held up. It returns nil
// if t has none.
func (known firstFailures) of(s *service.Service, t store.Task) store.Task {
	first, isKnown := known[t.ID()]
	if isKnown {
		return first
	}
	first = failedDependency(s, t)
	if first != nil {
		if earlier := known.of(s, first); earlier != nil {
			first = earlier
		}
	}
	known[t.ID()] = first
	return first
}

// warnOfDependents says what discarding t means for the open tasks that build on it.
func warnOfDependents(s *service.Service, t store.Task) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	open, err := st.OpenTasks()
	for _, other := range open {
		switch w := other.Worktree(); {
		case w == nil || !slices.Contains(other.Task[0].After, t.ID()):
		case w.IsPending():
			s.Warnf("%s depends on it, and can no longer begin", other.ID())
		case w.Deferred:
			s.Warnf("%s began with this work, and still lands it", other.ID())
		}
	}
	return err
}
