package handover

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// scriptWindow is how long a person's session outranks the sessions of scripts that run after it.
const scriptWindow = time.Hour

// defaultSource returns the source that is meant when none is named.
func defaultSource(ctx context.Context, s *service.Service) (Source, error) {
	if calling, ok := session.Calling(ctx, s); ok {
		return sessionSource(s, calling)
	}
	if t, err := s.Runs().TaskOfRun(access.CurrentCaller().Run); t != nil || err != nil {
		return Source{Task: t}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return Source{}, err
	}
	runs, err := s.Runs().List(store.Filter{Dir: dir, Limit: 1})
	if err != nil {
		return Source{}, err
	}
	sessions, err := session.List(ctx, s, dir)
	if err != nil {
		return Source{}, err
	}
	found, ok := latestWork(ctx, s, sessions)
	switch {
	case ctx.Err() != nil:
		return Source{}, context.Cause(ctx)
	case ok && (len(runs) == 0 || runs[0].Ended() && found.UpdatedAt.After(*runs[0].EndedAt)):
		return sessionSource(s, found)
	case len(runs) > 0:
		return sourceBehind(s, runs[0])
	case len(sessions) > 0:
		return Source{}, fmt.Errorf("no run in %s, and its sessions are empty\nName one from `handoff sessions --all` or `handoff list`.", dir)
	}
	return Source{}, fmt.Errorf("no session or run in %s\nName one from `handoff sessions --all` or `handoff list`.", dir)
}

// latestWork returns the first of sessions, which are newest first, that is not empty. A
// script's session gives way to one in which the person was active shortly before.
func latestWork(ctx context.Context, s *service.Service, sessions []harness.Session) (harness.Session, bool) {
	newest := slices.IndexFunc(sessions, func(one harness.Session) bool { return !isEmpty(ctx, s, one) })
	if newest < 0 {
		return harness.Session{}, false
	}
	found := sessions[newest]
	for _, earlier := range sessions[newest+1:] {
		if !found.Scripted || found.UpdatedAt.Sub(earlier.UpdatedAt) > scriptWindow {
			break
		}
		if !earlier.Scripted && !begunByRun(s, earlier) && !isEmpty(ctx, s, earlier) {
			return earlier, true
		}
	}
	return found, true
}

// begunByRun reports whether handoff began a session for a run, so that it is not the person's own.
func begunByRun(s *service.Service, one harness.Session) bool {
	t, _ := s.Runs().TaskOfSession(one.ID) // the source itself reports a database that cannot be read
	return t != nil && t.Newest(func(r *store.Run) bool {
		return r.State.Opened && r.SessionID == one.ID || slices.ContainsFunc(r.Origins(), func(o store.Origin) bool { return o.Session == one.ID })
	}) == nil
}

// isEmpty reports whether a session holds no request and no work, as when the person ran only
// built-in commands. One that cannot be read is not empty, so that reading it reports the error.
func isEmpty(ctx context.Context, s *service.Service, one harness.Session) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	found := false
	filter := newSwitchFilter(s, func(e event.Event) {
		if e.Kind == event.Prompt || e.Kind == event.Message || e.Kind == event.Command || e.Kind == event.Edit {
			found = true
			stop()
		}
	})
	_, err := session.Read(ctx, &one, filter.add)
	filter.finish()
	return !found && err == nil
}

// sourceBehind returns the work that a run stands for. That is its own task, unless an agent
// dispatched it as a part of that agent's work.
func sourceBehind(s *service.Service, r *store.Run) (Source, error) {
	t, err := s.Runs().Task(r.ID)
	if err != nil {
		return Source{}, err
	}
	if first := t.Newest(func(attempt *store.Run) bool { return attempt.ID == r.Lead }); first != nil {
		r = first
	}
	parent, err := s.Runs().TaskOfRun(r.Parent)
	if err != nil {
		return Source{}, err
	}
	if parent != nil && parent.ID() != t.ID() {
		return sourceBehind(s, parent.Newest(func(candidate *store.Run) bool { return candidate.ID == r.Parent }))
	}
	caller, ok := session.Newest(s, r.State.CallerSessions)
	if !ok || r.State.Attended {
		return Source{Task: t}, nil
	}
	src, err := sessionSource(s, caller)
	if src.Task != nil && src.Task.ID() == t.ID() { // the agent switched its own work to this task
		return Source{Task: t}, err
	}
	return src, err
}

// describe names a session or a task to the person.
func (src Source) describe(s *service.Service) string {
	if found := src.Session; found != nil {
		title := text.Line(s.Redactor().String(found.Title), 60)
		return fmt.Sprintf("%s session %s, %q", all.Lookup(found.Harness).Title, found.ID, title)
	}
	return fmt.Sprintf("run %s on %s, %q", src.Task.Last().ID, src.Task.Last().Backend, text.Line(src.Task[0].Title, 60))
}
