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
	"path/filepath"
	"strings"

	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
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
// this command, or else the latest work in the working directory, and says which.
func FindSource(ctx context.Context, s *service.Service, name string) (Source, error) {
	if name == "" || name == "." {
		src, err := defaultSource(ctx, s)
		if err == nil {
			s.Informf("the source is %s", src.describe(s))
		}
		return src, err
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

// WorkDir returns the folder in which the work of a history that has a task goes on. That is
// the task's folder, unless its agent has since entered a worktree of its own there.
func (h *History) WorkDir() string {
	dir := h.Task.Last().Cwd
	if isWorktreeInside(dir, h.Latest.Dir) {
		return h.Latest.Dir
	}
	return dir
}

// isWorktreeInside reports whether inner is the top of a linked git worktree that lies in dir.
func isWorktreeInside(dir, inner string) bool {
	link, _ := text.ReadFile(filepath.Join(inner, ".git"), text.MB) // in a main checkout it is a folder
	return paths.Within(dir, inner) && strings.Contains(link, "/worktrees/")
}
