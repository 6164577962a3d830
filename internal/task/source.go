package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/store"
)

// A source is what a SOURCE names: a checkpoint, else a session, else a task.
// The first two also have their task, if one has been made of them.
type source struct {
	checkpoint *checkpoint.Checkpoint
	session    *harness.Session
	task       history
}

// Checkpoints returns the store of checkpoints.
func (s *Service) Checkpoints() checkpoint.Store { return checkpoint.Store(s.Home.Join("checkpoints")) }

// source resolves a run's id or number, a checkpoint's id, a session's id or a
// transcript's path. For "" or "." it is the session of the agent that runs this
// command, else the newest session or run in the working directory.
func (s *Service) source(name string) (source, error) {
	if name == "" || name == "." {
		return s.currentSource()
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() && store.Number(name) == 0 {
		return s.transcriptSource(name)
	}
	if t, err := s.history(name); !errors.Is(err, store.ErrNoRun) {
		return source{task: t}, err
	}
	if session, ok := s.findSession("", name); ok {
		return s.sessionSource(session)
	}
	if c, err := s.Checkpoints().Load(name); !errors.Is(err, checkpoint.ErrNotFound) {
		if err != nil {
			return source{}, err
		}
		t, err := s.taskOf(c.Task, c.Source.SessionID)
		return source{checkpoint: c, task: t}, err
	}
	t, err := s.taskOf("", name)
	if err == nil && t == nil {
		err = fmt.Errorf("%q names no run, checkpoint, session or file\nSee `handoff list`, `handoff checkpoint list` and `handoff sessions --all`.", name)
	}
	return source{task: t}, err
}

func (s *Service) transcriptSource(name string) (source, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return source{}, err
	}
	for _, h := range all.Harnesses() {
		if h.Transcripts != nil {
			if session, ok := h.Transcripts.Recognize(path); ok {
				return s.sessionSource(session)
			}
		}
	}
	f, err := jsonl.Open(path) // which knows why no reader could look inside
	if err != nil {
		return source{}, err
	}
	f.Close()
	return source{}, fmt.Errorf("%s yields nothing: it is no transcript of a harness that handoff can read\nFor a pasted chat, use --context.", name)
}

func (s *Service) sessionSource(session harness.Session) (source, error) {
	t, err := s.taskOf("", session.ID)
	return source{session: &session, task: t}, err
}

func (s *Service) currentSource() (source, error) {
	if session, ok := s.callingSession(); ok {
		return s.sessionSource(session)
	}
	if t, err := s.taskOf(callerFromEnv().run, ""); t != nil || err != nil {
		return source{task: t}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return source{}, err
	}
	runs, err := s.List(store.Filter{Dir: dir, Limit: 1})
	sessions := s.Sessions(dir, nil)
	switch {
	case err != nil:
		return source{}, err
	case len(sessions) > 0 && (len(runs) == 0 || runs[0].Ended() && sessions[0].UpdatedAt.After(*runs[0].EndedAt)):
		return s.sessionSource(sessions[0])
	case len(runs) > 0:
		t, err := s.history(runs[0].ID)
		return source{task: t}, err
	}
	return source{}, fmt.Errorf("no session or run in %s\nName one from `handoff sessions --all` or `handoff list`.", dir)
}

// taskOf returns the task of a run, else that of a session, else nil.
func (s *Service) taskOf(run, session string) (history, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	if run == "" {
		var r *store.Run
		if r, err = st.InSession(session); err == nil {
			run = r.ID
		}
	}
	var t history
	if run != "" {
		t, err = s.history(run)
	}
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	}
	return t, err
}
