package task

import (
	"cmp"
	"slices"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/store"
)

// `switch --open` makes no run, so nothing stored names the session that it
// begins. The brief in that session names a checkpoint, though, and the next
// switch follows that to join the session to the work that it carried on.

// join returns a switch's source with both its task and the session outside
// handoff where the work last went, as far as it has either. It also returns the
// checkpoint that this session was briefed from, if any.
func (s *Service) join(src source) (source, *checkpoint.Checkpoint, error) {
	switch {
	case src.checkpoint != nil:
		return src, nil, nil
	case src.task != nil:
		session, c := s.openedFrom(src.task)
		return source{task: src.task, session: session}, c, nil
	}
	c := s.briefedFrom(*src.session)
	if c == nil {
		return src, nil, nil
	}
	t, err := s.taskOf(c.Task, c.Source.SessionID)
	return source{task: t, session: src.session}, c, err
}

// readJoined reads what join returned: the task, and then the session that carried it on.
func (s *Service) readJoined(src source) (*reading, error) {
	builder := checkpoint.NewBuilder(s.redactor())
	if src.task != nil && src.session != nil {
		if _, err := s.read(source{task: src.task}, builder); err != nil {
			return nil, err
		}
	}
	return s.read(src, builder)
}

// openedFrom returns the newest session outside handoff that was briefed on a
// task and has worked since its last run, with that brief's checkpoint.
func (s *Service) openedFrom(t history) (*harness.Session, *checkpoint.Checkpoint) {
	last := t.last()
	for _, session := range s.Sessions(last.Cwd, nil) {
		if !last.Ended() || !session.UpdatedAt.After(*last.EndedAt) {
			break
		}
		if own, _ := s.taskOf("", session.ID); own != nil {
			continue
		}
		if c := s.briefedFrom(session); c != nil && c.Task == last.Task {
			return &session, c
		}
	}
	return nil, nil
}

// briefedFrom returns the stored checkpoint of the last brief in a session, or nil.
func (s *Service) briefedFrom(session harness.Session) *checkpoint.Checkpoint {
	id := ""
	_, _ = all.Lookup(session.Harness).Transcripts.Read(&session, func(e event.Event) { // reading it for the switch reports faults
		if e.Kind == event.Prompt && !e.Subagent {
			id = cmp.Or(checkpoint.BriefIn(e.Text), id)
		}
	})
	if id == "" {
		return nil
	}
	c, _ := s.Checkpoints().Load(id)
	return c
}

// takeOver makes r the run that takes over a session outside handoff, and those
// that passed the work to it, as told in the checkpoint that it was briefed from.
func (s *Service) takeOver(r *store.Run, from *reading, briefed *checkpoint.Checkpoint) {
	r.State.Origin = s.origin(from.from, from.at)
	if from.checkpoint != nil {
		r.State.Origin.ReadAt = from.checkpoint.CreatedAt
	}
	if briefed == nil {
		return
	}
	for _, leg := range slices.Backward(briefed.Legs) {
		if leg.Run != "" {
			break
		}
		if !slices.ContainsFunc(r.Origins(), func(o store.Origin) bool { return o.Session == leg.SessionID }) {
			r.State.EarlierOrigins = slices.Insert(r.State.EarlierOrigins, 0, s.origin(leg.Source, briefed.CreatedAt))
		}
	}
}

func (s *Service) origin(from checkpoint.Source, readAt time.Time) store.Origin {
	session, _ := s.findSession(from.Harness, from.SessionID)
	return store.Origin{Harness: from.Harness, Session: from.SessionID, Backend: from.Backend, Model: from.Model, Account: session.Account, ReadAt: readAt}
}

// originOn returns the session outside handoff that is the task's session on a
// backend. That is the latest that it took over, until a run works there.
func (t history) originOn(backend string) (store.Origin, bool) {
	for _, r := range slices.Backward(t) {
		if r.Backend == backend && r.SessionID != "" {
			break
		}
		for _, origin := range slices.Backward(r.Origins()) {
			if origin.Backend == backend {
				return origin, true
			}
		}
	}
	return store.Origin{}, false
}
