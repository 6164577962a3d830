// Package task is what a person does with a task: start it, follow it up, fork it,
// switch it to another backend, cancel it, and remove it.
//
// A request is validated in the caller's process, so that a bad one is refused
// before a run exists. It then becomes a job for a supervisor, which outlives the
// caller.
package task

import (
	"cmp"
	"context"

	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// Run dispatches a new task, and returns its first run once that is stored.
func Run(ctx context.Context, s *service.Service, req Request) (*store.Run, error) {
	p, err := newTask(ctx, s, req)
	if err != nil {
		return nil, err
	}
	return p.dispatch(ctx)
}

func newTask(ctx context.Context, s *service.Service, req Request) (*pendingRun, error) {
	r := new(store.Run)
	if err := useReservation(s, r, &req); err != nil {
		return nil, err
	}
	hostName, b, err := findBackend(s, req, nil, req.Backend)
	if err != nil {
		return nil, err
	}
	if req.Backend == "" && hostName == "" && b.CheckCredentials() != nil {
		return nil, refusal.Errorf("%w\nIt is the default, as the first in the config. --backend chooses another.", b.CheckCredentials())
	}
	r.Host = hostName
	p := &pendingRun{Request: req, service: s, backend: b, run: r}
	if req.From != nil {
		if p.history, err = handover.ReadNamed(ctx, s, req.From.Source); err != nil {
			return nil, err
		}
		p.setMode()
	}
	return p, nil
}

// Resume dispatches a follow-up to the task that a selector names. It goes to the
// backend that worked last, unless req names another that the task has used. Any prompt of
// the task that was never sent goes with it.
func Resume(ctx context.Context, s *service.Service, selector string, req Request) (*store.Run, error) {
	p, err := newFollowUp(s, selector, req)
	if err != nil {
		return nil, err
	}
	return p.dispatch(ctx)
}

// Fork dispatches a new task whose session starts as a copy of another task's.
func Fork(ctx context.Context, s *service.Service, selector string, req Request) (*store.Run, error) {
	p, err := newFollowUp(s, selector, req)
	if err != nil {
		return nil, err
	}
	if err := p.task.CheckIdle(); err != nil {
		return nil, err
	}
	original := p.task.LastWithSession(p.backend.Name)
	if !p.backend.Harness.Forks || original == nil {
		return nil, refusal.Errorf("%s has no session on %s that can be forked\nStart from a brief of it with `handoff run --from %[1]s`.", p.task.Last().ID, p.backend.Name)
	}
	p.task, p.forkedTask = nil, p.task
	p.run.Task, p.run.State.ForkOf = "", original.ID
	return p.dispatch(ctx)
}

// newFollowUp returns the next run of the task that a selector names.
func newFollowUp(s *service.Service, selector string, req Request) (*pendingRun, error) {
	t, err := s.Runs().Task(selector)
	if err != nil {
		return nil, err
	}
	hostName, b, err := findBackend(s, req, t, cmp.Or(req.Backend, t.Last().Backend))
	if err != nil {
		return nil, err
	}
	if _, tookOver := t.OriginOn(b.Name); t.LastOn(b.Name) == nil && !tookOver {
		return nil, refusal.Errorf("task %s is on %s, not %s\nTo move it, run `handoff switch %[3]s --from %[1]s`.", t.ID(), t.Last().Backend, b.Name)
	}
	r := nextRun(t, b.Name)
	r.Host = hostName
	return &pendingRun{Request: req, service: s, backend: b, run: r, task: t}, nil
}

// nextRun returns a run that continues a task on a backend, in the task's folder.
func nextRun(t store.Task, backendName string) *store.Run {
	return &store.Run{Task: t.ID(), Cwd: t.Last().Cwd, Options: t.NextOptions(backendName)}
}
