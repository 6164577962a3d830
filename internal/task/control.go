package task

import (
	"context"
	"errors"
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// cancelTimeout is how long a supervisor has to stop its agent before it is stopped itself.
const cancelTimeout = 20 * time.Second

// Cancel stops the job that a selector names, and returns its last attempt once
// that has ended. A job that had already ended is left as it is.
func Cancel(ctx context.Context, s *service.Service, selector string) (*store.Run, error) {
	st, r, err := s.Runs().Latest(selector)
	if err != nil || r.Ended() {
		return r, err
	}
	if err := run.Cancel(st, r); err != nil {
		return nil, err
	}
	if r.Host != "" {
		return cancelOnHost(ctx, st, r)
	}
	limited, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	if last, err := run.Wait(limited, st, r); !errors.Is(err, context.DeadlineExceeded) {
		return last, err
	}
	proc.Stop(r.State.Supervisor, "", 0)
	return run.Wait(ctx, st, r)
}

// Decide answers the request that a run waits on, and returns that request. If a
// request id is given it must match, so that an answer never goes to a request
// that the person has not seen.
func Decide(s *service.Service, selector, request string, answer event.Answer) (*store.Pending, error) {
	if answer.Allow {
		if err := access.PersonOnly("approve"); err != nil {
			return nil, err
		}
	}
	st, r, err := s.Runs().Latest(selector)
	switch {
	case err != nil:
		return nil, err
	case r.Pending == nil: // run.Decide explains
	case request != "" && r.Pending.ID != request:
		return nil, errors.New("that request has been answered, and another now waits")
	case r.Pending.Kind == event.Question && answer.Allow && answer.Text == "":
		return nil, refusal.Errorf("%s asks a question: %s\nGive the answer: `handoff approve %[1]s ANSWER`.", r.ID, r.Pending.Text)
	}
	return r.Pending, run.Decide(st, r, answer)
}

// InProgress returns a run of each job that has not ended, except reviews, which end before
// the jobs that they belong to. An agent gets only those that its own task dispatched, since
// any other may be waiting for it.
func InProgress(s *service.Service) ([]*store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	runs, err := st.Live()
	if caller := access.CurrentCaller().Run; caller != "" {
		var own *store.Run
		if own, err = st.Find(caller); err != nil {
			return nil, err
		}
		runs, err = st.Delegated(own.Task)
	}
	return slices.DeleteFunc(runs, func(r *store.Run) bool {
		return r.Ended() || r.ReviewOf != "" || r.Beside != "" && access.CurrentCaller().Run != ""
	}), err
}
