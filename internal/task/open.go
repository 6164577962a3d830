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
	r := t.next(b)
	at, err := s.seat(t, r, b)
	if err == nil && at.session == "" {
		err = Refuse("%s ended before it had a session\nGo on with `handoff resume %[1]s PROMPT`.", t.last().ID)
	}
	if err == nil {
		err = s.settle(r, b, req)
	}
	if err != nil {
		return nil, err
	}
	return s.interactive(b, r, at, "")
}

// interactive returns b's interface for r, a run that is never stored.
func (s *Service) interactive(b Backend, r *store.Run, at seat, prompt string) (*Interactive, error) {
	if b.Harness.Opener == nil {
		return nil, Refuse("%s has no interface that handoff can open\nUse `handoff resume` instead.", b.Harness.Title)
	}
	r.UUID = uuid.NewString()
	turn, err := s.turn(b, r, at, prompt)
	if err != nil {
		return nil, err
	}
	s.offerServers(&turn, b, b.Harness.MCP && !b.Harness.OpensWithoutMCP)
	if inUse := b.Harness.InUse; at.session != "" && b.Harness.Forks && inUse != nil && inUse(turn.Getenv, at.session) {
		s.warnf("session %s is open elsewhere, so this is a fork of it", at.session)
		turn.Fork = true
	}
	hold, err := run.Take(s.Home, r.UUID)
	if err != nil {
		return nil, err
	}
	turn.Scratch = hold.Dir
	cmd, err := b.Harness.Opener.Open(turn)
	if err != nil {
		hold.Release()
		return nil, err
	}
	return &Interactive{cmd, hold.Release}, nil
}
