package task

import (
	"context"
	"os/exec"

	"github.com/google/uuid"

	"handoff/internal/backend"
	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/service"
)

// An Interactive is a harness's own interface, ready to start. The caller gives
// Cmd its streams, runs it, and then calls Close.
type Interactive struct {
	Cmd   *exec.Cmd
	Close func()

	turn harness.Turn // what Cmd was made from
}

// Open returns the interface of a task's harness, on the task's session.
func Open(s *service.Service, selector string, req Request) (*Interactive, error) {
	p, err := newFollowUp(s, selector, req)
	if err != nil {
		return nil, err
	}
	if err := p.task.CheckIdle(); err != nil {
		return nil, err
	}
	if p.run.Host != "" {
		return nil, refusal.Errorf("the session of %s is on host %s\nSend it a follow-up with `handoff resume %[1]s PROMPT`, or go on here with `handoff switch BACKEND --open --from %[1]s`.", p.task.ID(), p.run.Host)
	}
	target, err := p.target()
	if err != nil {
		return nil, err
	}
	if target.Session == "" {
		return nil, refusal.Errorf("%s ended before it had a session\nGo on with `handoff resume %[1]s PROMPT`.", p.task.Last().ID)
	}
	if err := p.resolveOptions(); err != nil {
		return nil, err
	}
	return p.interactive(target, "")
}

// interactive returns the backend's interface for the run. The agent is the person's own, and
// not a dispatched one.
func (p *pendingRun) interactive(target handover.Target, prompt string) (*Interactive, error) {
	h := p.backend.Harness
	if h.Opener == nil {
		return nil, refusal.Errorf("%s has no interface that handoff can open\nUse `handoff resume` instead.", h.Title)
	}
	p.run.UUID = uuid.NewString()
	undispatched := *p.run
	undispatched.ID = ""
	turn, err := target.Turn(p.service, &undispatched, prompt)
	if err != nil {
		return nil, err
	}
	turn.Title = p.run.Title
	backend.AddServers(p.service, &turn, p.backend, h.MCP && !h.OpensWithoutMCP)
	if target.Session != "" && h.Forks && h.InUse != nil && h.InUse(turn.Getenv, target.Session) {
		p.service.Warnf("session %s is open elsewhere, so this is a fork of it", target.Session)
		turn.Fork = true
	}
	lock, err := run.Acquire(p.service.Home, p.run.UUID)
	if err != nil {
		return nil, err
	}
	turn.TempDir = lock.Dir
	if turn.Prompt, err = turn.FitPrompt(); err != nil {
		lock.Release()
		return nil, err
	}
	turn.Version = harness.VersionCache{Dir: p.service.Home.Versions(), Warn: p.service.Warn}.Ask(context.Background(), h, turn.Launch)
	cmd, err := h.Opener.Open(turn)
	if err != nil {
		lock.Release()
		return nil, err
	}
	return &Interactive{Cmd: cmd, Close: lock.Release, turn: turn}, nil
}
