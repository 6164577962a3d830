package task

import (
	"slices"

	"handoff/internal/event"
	"handoff/internal/store"
)

// A seat is the session in which a task's next turn on a backend takes place.
// The zero seat is a new session.
type seat struct {
	session string
	fork    bool
	spent   event.Tokens
}

// seat returns the seat of r, a run on b that follows the runs in earlier.
func (s *Service) seat(earlier history, r *store.Run, b Backend) (seat, error) {
	if r.State.NewSession {
		return seat{}, nil
	}
	t := append(slices.Clip(earlier), r)
	if origin, ok := t.originOn(b.Name); ok && b.Harness.Transcripts != nil {
		// The harness cannot resume a transcript that was copied from elsewhere or has expired.
		launch, _ := s.LaunchOn(b, origin.Account, r.Cwd)
		if _, err := b.Harness.Transcripts.Find(launch.Getenv, origin.Session); err == nil {
			return seat{session: origin.Session}, nil
		}
	}
	if own := earlier.inSession(b.Name); own != nil {
		return seat{session: own.SessionID, spent: own.Spent()}, nil
	}
	if first := t[0]; first.State.ForkOf != "" && first.Backend == b.Name {
		_, original, err := s.Find(first.State.ForkOf)
		if err != nil {
			return seat{}, err
		}
		return seat{session: original.SessionID, fork: true, spent: original.Spent()}, nil
	}
	return seat{}, nil
}

// seatOfDraft returns the seat that a switch will have, which is never a fork's.
func (s *Service) seatOfDraft(d *draft) seat {
	seat, _ := s.seat(d.task, d.run, d.backend)
	return seat
}

// upToDate reports whether a seat's session has seen all of the earlier runs.
func (at seat) upToDate(earlier history) bool {
	last := earlier.newest(func(r *store.Run) bool {
		return r.Status != store.Interrupted || !r.State.Began.IsZero() || r.SessionID != ""
	})
	return last == nil || at.session != "" && last.SessionID == at.session && last.Takeover != store.Failed
}
