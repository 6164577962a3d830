// Package handover turns earlier work into what the next agent is told. It
// resolves a source, reads it into a checkpoint, and renders the brief for one
// target session.
//
// A switch, a failover, an escalation and a follow-up on a backend that has missed
// some of the task all use this one path.
package handover

import (
	"context"
	"errors"
	"fmt"
	"os"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// A Source is what a SOURCE argument names: a checkpoint, or else a session, or
// else a task. The first two also have their Task, if one was made from them.
type Source struct {
	Checkpoint *checkpoint.Checkpoint
	Session    *harness.Session
	Task       store.Task
}

// FindSource resolves a run's id or number, a checkpoint's id, a session's id or a
// transcript's path. For "" or "." it returns the session of the agent that runs
// this command, or else the newest session or run in the working directory.
func FindSource(ctx context.Context, s *service.Service, name string) (Source, error) {
	if name == "" || name == "." {
		return currentSource(ctx, s)
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() && store.Number(name) == 0 {
		found, err := session.FromFile(name)
		if err != nil {
			return Source{}, err
		}
		return sessionSource(s, found)
	}
	if t, err := s.Runs().Task(name); !errors.Is(err, store.ErrNoRun) {
		return Source{Task: t}, err
	}
	if found, ok := session.Find(s, "", name); ok {
		return sessionSource(s, found)
	}
	if c, err := s.Checkpoints().Load(name); !errors.Is(err, checkpoint.ErrNotFound) {
		if err != nil {
			return Source{}, err
		}
		t, err := taskOfCheckpoint(s, c)
		return Source{Checkpoint: c, Task: t}, err
	}
	t, err := s.Runs().TaskOfSession(name)
	if err == nil && t == nil {
		err = fmt.Errorf("%q names no run, checkpoint, session or file\nSee `handoff list`, `handoff checkpoint list` and `handoff sessions --all`.", name)
	}
	return Source{Task: t}, err
}

func sessionSource(s *service.Service, found harness.Session) (Source, error) {
	t, err := s.Runs().TaskOfSession(found.ID)
	return Source{Session: &found, Task: t}, err
}

func taskOfCheckpoint(s *service.Service, c *checkpoint.Checkpoint) (store.Task, error) {
	if c.Task != "" {
		return s.Runs().TaskOfRun(c.Task)
	}
	return s.Runs().TaskOfSession(c.Source.SessionID)
}

func currentSource(ctx context.Context, s *service.Service) (Source, error) {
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
	sessions, err := session.List(ctx, s, dir, nil)
	switch {
	case err != nil:
		return Source{}, err
	case sessionIsNewer(sessions, runs):
		return sessionSource(s, sessions[0])
	case len(runs) > 0:
		t, err := s.Runs().Task(runs[0].ID)
		return Source{Task: t}, err
	}
	return Source{}, fmt.Errorf("no session or run in %s\nName one from `handoff sessions --all` or `handoff list`.", dir)
}

// sessionIsNewer reports whether the first session was active after the first run
// ended. Both lists are newest first, and may be empty.
func sessionIsNewer(sessions []harness.Session, runs []*store.Run) bool {
	return len(sessions) > 0 && (len(runs) == 0 || runs[0].Ended() && sessions[0].UpdatedAt.After(*runs[0].EndedAt))
}
