package run

import (
	"context"
	"time"

	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// AwaitTurn blocks until the attempt may start: after its task's earlier runs,
// and within its backend's limit on parallel runs. It costs no CPU meanwhile. A
// run that moves on rings the next, and one that dies frees its lock.
func (s *Supervisor) AwaitTurn(ctx context.Context, limit int) error {
	watched := map[string]bool{}
	for {
		r := s.Run()
		ahead, err := s.store.Admit(&r, limit)
		if err != nil {
			return err
		}
		if len(ahead) == 0 {
			s.mu.Lock()
			s.run.Status = r.Status
			s.mu.Unlock()
			if limit > 0 {
				ringNext(s.store, r.Backend)
			}
			return nil
		}
		if len(watched) == 0 {
			s.Say("queued behind %s", ahead[0].ID)
		}
		for _, other := range ahead {
			if err := reap(s.store, other); err != nil {
				return err
			}
			if !watched[other.First()] {
				watched[other.First()] = true
				go func() { <-released(s.store.Home, other.First()); s.nudge() }()
			}
			if other.Ended() {
				s.nudge()
			}
		}
		if err := await(ctx, s.wake); err != nil {
			return err
		}
	}
}

// AwaitTime keeps the attempt waiting until t by the wall clock, which, unlike a
// timer, goes on while the machine sleeps.
func (s *Supervisor) AwaitTime(ctx context.Context, t time.Time) error {
	t = t.Round(0)
	s.Update(func(r *store.Run) { r.Status, r.WaitingUntil = store.Waiting, t })
	s.Say("waiting until %s", t.Local().Format(time.DateTime))
	ringNext(s.store, s.Run().Backend)
	for time.Until(t) > 0 {
		timer := time.AfterFunc(time.Until(t), s.nudge)
		err := await(ctx, s.wake)
		timer.Stop()
		if err != nil {
			return err
		}
	}
	s.Update(func(r *store.Run) { r.Status, r.WaitingUntil = store.Queued, time.Time{} })
	return nil
}

// ringNext wakes the runs that may now start. They also look by themselves now
// and then, so a failure here only delays them.
func ringNext(st *store.Store, backend string) {
	next, _ := st.NextInLine(backend)
	for _, r := range next {
		proc.Ring(r.State.Supervisor)
	}
}
