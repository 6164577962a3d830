package supervisor

import (
	"context"
	"time"

	"handoff/internal/run"
	"handoff/internal/store"
)

// waitForTurn blocks until the attempt may start: after its task's earlier runs,
// and within its backend's limit on parallel runs. It uses no CPU meanwhile. A run
// that starts or ends wakes the next, and one that dies frees its lock.
func (s *supervisor) waitForTurn(ctx context.Context, limit int) error {
	watched := map[string]bool{}
	for {
		ahead, err := s.admit(limit)
		if err != nil {
			return err
		}
		if len(ahead) == 0 {
			if limit > 0 {
				run.WakeNext(s.store, s.current().Backend)
			}
			return nil
		}
		if len(watched) == 0 {
			s.progressf("queued behind %s", ahead[0].ID)
		}
		if err := s.sleepUntilOneEnds(ctx, ahead, watched); err != nil {
			return err
		}
	}
}

// sleepUntilOneEnds sleeps until the job of one of the runs is over, or until it is woken
// for another reason. watched holds the jobs that earlier calls were given.
func (s *supervisor) sleepUntilOneEnds(ctx context.Context, runs []*store.Run, watched map[string]bool) error {
	for _, other := range runs {
		if err := run.EndIfAbandoned(s.store, other); err != nil {
			return err
		}
		if !watched[other.First()] {
			watched[other.First()] = true
			go func() { <-run.Released(s.store.Home, other.First()); s.wake() }()
		}
		if other.Ended() {
			s.wake()
		}
	}
	return s.sleep(ctx)
}

func (s *supervisor) admit(limit int) (ahead []*store.Run, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.Admit(s.run, limit)
}

// waitUntil blocks until t by the wall clock. A timer alone would stop while the
// machine sleeps.
func (s *supervisor) waitUntil(ctx context.Context, t time.Time) error {
	t = t.Round(0)
	if time.Until(t) <= 0 {
		return nil
	}
	s.setStatus(store.Waiting, func(r *store.Run) { r.WaitingUntil = t })
	s.progressf("waiting until %s", t.Local().Format(time.DateTime))
	run.WakeNext(s.store, s.current().Backend)
	for time.Until(t) > 0 {
		timer := time.AfterFunc(time.Until(t), s.wake)
		err := s.sleep(ctx)
		timer.Stop()
		if err != nil {
			return err
		}
	}
	s.setStatus(store.Queued, func(r *store.Run) { r.WaitingUntil = time.Time{} })
	return nil
}
