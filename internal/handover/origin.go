package handover

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// A harness chooses the id of a session that its own interface begins. But the brief in that
// session names a checkpoint, which links the session to the work that it continues.
// `switch --open` stores that link while the interface runs. If it could not, or if the
// person pasted a brief, the next switch makes the link.

// WatchForSession returns a function that looks for a session which was begun after this call,
// with a launch's folder and environment, on a run's brief. That function returns
// the session's id, or "" if there is none yet.
func WatchForSession(ctx context.Context, h *harness.Harness, launch harness.Launch, r *store.Run) (find func() string) {
	list := func() []harness.Session {
		sessions, _ := h.Transcripts.Sessions(ctx, launch.Getenv, launch.Dir) // those that can be listed are enough
		return sessions
	}
	old := map[string]bool{}
	for _, found := range list() {
		old[found.ID] = true
	}
	return func() string {
		for _, found := range list() {
			if !old[found.ID] && HoldsBrief(ctx, found, r) {
				return found.ID
			}
		}
		return ""
	}
}

// HoldsBrief reports whether a session was sent a run's brief, or the path of a file that holds
// it. Such a path has the run's UUID.
func HoldsBrief(ctx context.Context, found harness.Session, r *store.Run) (holds bool) {
	_, _ = session.Read(ctx, &found, func(e event.Event) { // what can be read is enough
		holds = holds || e.Kind == event.Prompt && (checkpoint.IDFromPrompt(e.Text) == r.Checkpoint || strings.Contains(e.Text, r.UUID))
	})
	return holds
}

// ReadForSwitch reads the source of a switch: its task, and then the session
// outside handoff in which the work went on, as far as it has either. It refuses a
// task that has a run in progress.
func ReadForSwitch(ctx context.Context, s *service.Service, name string) (*History, error) {
	src, err := FindSource(ctx, s, name)
	if err != nil {
		return nil, err
	}
	src, briefedFrom, err := linkOpenedSession(ctx, s, src)
	if err != nil {
		return nil, err
	}
	if err := src.Task.CheckIdle(); err != nil {
		return nil, err
	}
	builder := checkpoint.NewBuilder(s.Redactor())
	if src.Task != nil && src.Session != nil {
		if _, err := readInto(ctx, s, Source{Task: src.Task}, builder); err != nil {
			return nil, err
		}
	}
	h, err := readInto(ctx, s, src, builder)
	h.briefedFrom = briefedFrom
	return h, err
}

// linkOpenedSession completes a source with the session or the task on the other
// side of a `switch --open`, and returns the checkpoint that links them, if any.
func linkOpenedSession(ctx context.Context, s *service.Service, src Source) (Source, *checkpoint.Checkpoint, error) {
	switch {
	case src.Checkpoint != nil:
		return src, nil, nil
	case src.Task != nil:
		opened, c, err := sessionOpenedFrom(ctx, s, src.Task)
		return Source{Task: src.Task, Session: opened}, c, err
	}
	c := checkpointIn(ctx, s, *src.Session)
	if c == nil {
		return src, nil, nil
	}
	t, err := taskOfCheckpoint(s, c)
	return Source{Task: t, Session: src.Session}, c, err
}

// sessionOpenedFrom returns the newest session outside handoff that was briefed on
// a task and was active after its last run, with that brief's checkpoint.
func sessionOpenedFrom(ctx context.Context, s *service.Service, t store.Task) (*harness.Session, *checkpoint.Checkpoint, error) {
	last := t.Last()
	sessions, err := session.List(ctx, s, last.Cwd)
	for _, candidate := range sessions {
		if !last.Ended() || !candidate.UpdatedAt.After(*last.EndedAt) {
			break
		}
		if owner, _ := s.Runs().TaskOfSession(candidate.ID); owner != nil {
			continue
		}
		if c := checkpointIn(ctx, s, candidate); c != nil && c.Task == last.Task {
			return &candidate, c, nil
		}
	}
	return nil, nil, err
}

// checkpointIn returns the stored checkpoint of the last brief in a session, or nil.
func checkpointIn(ctx context.Context, s *service.Service, found harness.Session) *checkpoint.Checkpoint {
	id := ""
	_, _ = session.Read(ctx, &found, func(e event.Event) { // errors are reported when it is read for the switch
		if e.Kind == event.Prompt && !e.Subagent {
			id = cmp.Or(checkpoint.IDFromPrompt(e.Text), id)
		}
	})
	if id == "" {
		return nil
	}
	c, _ := s.Checkpoints().Load(id)
	return c
}

// SetOrigins records in r that it takes over the history's latest session, which
// was begun outside handoff, and the outside sessions that led to that one.
func (h *History) SetOrigins(s *service.Service, r *store.Run) {
	r.State.Origin = newOrigin(s, h.Latest, h.readAt)
	if h.Checkpoint != nil {
		r.State.Origin.ReadAt = h.Checkpoint.CreatedAt
	}
	if h.briefedFrom == nil {
		return
	}
	for _, segment := range slices.Backward(h.briefedFrom.Segments) {
		if segment.Run != "" {
			break
		}
		if !slices.ContainsFunc(r.Origins(), func(o store.Origin) bool { return o.Session == segment.SessionID }) {
			r.State.EarlierOrigins = slices.Insert(r.State.EarlierOrigins, 0, newOrigin(s, segment.Source, h.briefedFrom.CreatedAt))
		}
	}
}

func newOrigin(s *service.Service, from checkpoint.Source, readAt time.Time) store.Origin {
	found, _ := session.Find(s, from.Harness, from.SessionID)
	return store.Origin{Harness: from.Harness, Session: from.SessionID, Backend: from.Backend, Model: from.Model, Account: found.Account, ReadAt: readAt}
}
