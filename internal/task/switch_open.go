package task

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/checkpoint"
	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
)

// OpenSwitch returns the target's own interface, started on the brief. It stores a run
// that has already ended, which makes the interface's session one of the task's.
func OpenSwitch(ctx context.Context, s *service.Service, req Request) (*Interactive, error) {
	if req.Host != "" && !strings.EqualFold(req.Host, config.LocalHost) {
		return nil, refusal.Errorf("--open starts an interface on this machine\nLeave it or --host out.")
	}
	req.Host = config.LocalHost
	p, err := newSwitch(ctx, s, req)
	if err != nil {
		return nil, err
	}
	if err := p.planWorktree(ctx); err != nil {
		return nil, err
	}
	if err := p.resolveOptions(); err != nil {
		return nil, err
	}
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	p.run.Backend, p.run.Harness = p.backend.Name, p.backend.Harness.Type
	if err := st.AssignID(p.run, p.Slug); err != nil {
		return nil, err
	}
	briefRequest, err := p.briefRequest()
	if err != nil {
		return nil, err
	}
	prompt, c, err := p.history.BriefRun(ctx, s, briefRequest)
	if err != nil {
		return nil, err
	}
	p.run.Title = text.Line(c.Title, 200)
	if p.task != nil {
		p.run.Title = p.task[0].Title
	}
	ui, err := p.interactive(briefRequest.Target, prompt)
	if err != nil {
		return nil, err
	}
	if err := p.recordOpened(st, ui.turn, prompt); err != nil {
		ui.Close()
		return nil, err
	}
	if p.backend.Harness.Transcripts != nil {
		p.confirmBriefing(ctx, st, ui)
	}
	return ui, nil
}

// confirmBriefing has the run fail when ui is closed, unless its session got the brief.
// Otherwise a follow-up would take that session to know what it does not.
func (p *pendingRun) confirmBriefing(ctx context.Context, st *store.Store, ui *Interactive) {
	r, h, release := p.run, p.backend.Harness, ui.Close
	briefed := func() bool {
		found, err := h.Transcripts.Find(ui.turn.Getenv, r.SessionID)
		return err == nil && handover.HoldsBrief(ctx, found, r)
	}
	if r.State.NewSession {
		briefed = p.linkNewSession(ctx, st, ui.turn)
	}
	ui.Close = func() {
		defer release()
		if briefed() {
			return
		}
		failure := &event.Failure{Kind: event.Other, Message: h.Title + "'s interface ended before it had the brief",
			Next: fmt.Sprintf("Open it again with `handoff %s`.", openAgain(r))}
		if err := run.RecordFailure(st, r, failure); err != nil {
			p.service.Warn(err.Error())
		}
	}
}

// openAgain returns the arguments of the command that repeats a run which opened an interface.
func openAgain(r *store.Run) string {
	args := []string{"switch", r.Backend, "--open", "--from", r.Task}
	if r.Mode != checkpoint.Continue {
		args = append(args, "--mode", string(r.Mode))
	}
	return text.ShellLine(args)
}

func (p *pendingRun) recordOpened(st *store.Store, turn harness.Turn, prompt string) error {
	r := p.run
	r.Takeover, r.State.Spent = "", turn.PriorUsage // nobody sees whether the agent answers
	r.State.NewSession = turn.Session == "" || turn.Fork
	if !r.State.NewSession {
		r.SessionID = turn.Session
	}
	result := fmt.Sprintf("Opened in %s's own interface. `handoff brief %s` shows what was done there.\n", p.backend.Harness.Title, r.ID)
	if err := run.Record(st, r, redact.NewScrubber(p.service.Settings().Secrets()).String(prompt), result); err != nil {
		return err
	}
	p.announceMove(r)
	return nil
}

// linkNewSession stores the id of the session that the interface begins, as soon as that has
// a transcript. The returned function looks a last time, and reports whether there is one.
func (p *pendingRun) linkNewSession(ctx context.Context, st *store.Store, turn harness.Turn) (finish func() bool) {
	r := p.run
	find := handover.WatchForSession(ctx, p.backend.Harness, turn.Launch, r)
	ended, done := make(chan struct{}), make(chan error, 1)
	go func() {
		over := false
		for pause := 50 * time.Millisecond; r.SessionID == "" && !over; pause = min(pause*11/10, 3*time.Second) {
			select {
			case <-ended:
				over = true
			case <-time.After(pause):
			}
			r.SessionID = find()
		}
		done <- st.Save(r)
	}()
	return func() bool {
		close(ended)
		if err := <-done; err != nil { // only now is the terminal free for a warning
			p.service.Warnf("the session of %s is not recorded: %v", r.ID, err)
		}
		return r.SessionID != ""
	}
}
