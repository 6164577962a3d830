package task

import (
	"os/exec"

	"github.com/google/uuid"

	"handoff/internal/run"
	"handoff/internal/store"
)

// An Interactive is a harness's own interface, ready to start. The caller gives
// Cmd its streams, runs it, and then calls Close.
type Interactive struct {
	Cmd   *exec.Cmd
	Close func()
}

// Open returns the interface of a task's harness, on the task's session.
func (s *Service) Open(selector string, req Request) (*Interactive, error) {
	t, b, err := s.followUp(selector, req.Backend)
	if err != nil {
		return nil, err
	}
	if err := t.idle(); err != nil {
		return nil, err
	}
	own := t.inSession(b.Name)
	if own == nil {
		return nil, Refuse("%s ended before it had a session\nGo on with `handoff resume %[1]s PROMPT`.", t.last().ID)
	}
	r := t.next(b)
	r.SessionID = own.SessionID
	return s.interactive(b, r, req)
}

// interactive returns b's interface for r, a run that is never stored.
func (s *Service) interactive(b Backend, r *store.Run, req Request) (*Interactive, error) {
	if b.Harness.Opener == nil {
		return nil, Refuse("%s has no interface that handoff can open\nUse `handoff resume` instead.", b.Harness.Title)
	}
	if err := s.settle(r, b, req); err != nil {
		return nil, err
	}
	r.UUID = uuid.NewString()
	turn, err := s.turn(b, r)
	if err != nil {
		return nil, err
	}
	hold, err := run.Take(s.Home, r.UUID)
	if err != nil {
		return nil, err
	}
	turn.Scratch, turn.Prompt = hold.Dir, req.Prompt
	cmd, err := b.Harness.Opener.Open(turn)
	if err != nil {
		hold.Release()
		return nil, err
	}
	return &Interactive{cmd, hold.Release}, nil
}
