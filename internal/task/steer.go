package task

import (
	"context"
	"errors"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/run"
	"handoff/internal/store"
)

// cancelPatience is how long a supervisor has to stop its agent before it is stopped itself.
const cancelPatience = 20 * time.Second

// Cancel stops the dispatch that a selector names, and returns its last attempt
// once that has ended. One that had ended already is returned as it is.
func (s *Service) Cancel(ctx context.Context, selector string) (*store.Run, error) {
	st, r, err := s.latest(selector)
	if err != nil || r.Ended() {
		return r, err
	}
	if err := run.Cancel(st, r); err != nil {
		return nil, err
	}
	patient, cancel := context.WithTimeout(ctx, cancelPatience)
	defer cancel()
	if last, err := run.Wait(patient, st, r); !errors.Is(err, context.DeadlineExceeded) {
		return last, err
	}
	proc.Stop(r.State.Supervisor, "", 0)
	return run.Wait(ctx, st, r)
}

// Decide answers the request that a run waits on, and returns it. A request id
// other than "" must be that request's, so that an answer never goes to one that
// the person has not seen.
func (s *Service) Decide(selector, request string, answer event.Answer) (*store.Pending, error) {
	if answer.Allow {
		if err := PersonOnly("approve"); err != nil {
			return nil, err
		}
	}
	st, r, err := s.latest(selector)
	switch {
	case err != nil:
		return nil, err
	case r.Pending == nil:
	case request != "" && r.Pending.ID != request:
		return nil, errors.New("that request has been answered, and another now waits")
	case r.Pending.Kind == event.Question && answer.Allow && answer.Text == "":
		return nil, Refuse("%s asks a question: %s\nGive the answer: `handoff approve %[1]s ANSWER`.", r.ID, r.Pending.Text)
	}
	return r.Pending, run.Decide(st, r, answer)
}

// latest returns the newest attempt of the dispatch that a selector names.
func (s *Service) latest(selector string) (*store.Store, *store.Run, error) {
	st, r, err := s.Find(selector)
	if err == nil {
		r, err = run.Latest(st, r)
	}
	return st, r, err
}
