package task

import (
	"cmp"
	"errors"
	"fmt"

	"handoff/internal/account"
	"handoff/internal/backend"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/session"
	"handoff/internal/store"
)

// OpenRunOrSession is Open for a name that may also be the id of a harness's session,
// which is then opened in its own folder and account.
func OpenRunOrSession(s *service.Service, name string, req Request) (*Interactive, error) {
	if _, _, err := s.Runs().Find(name); name == "" || !errors.Is(err, store.ErrNoRun) {
		return Open(s, name, req)
	}
	t, err := s.Runs().TaskOfSession(name)
	if err != nil {
		return nil, err
	}
	if err := t.CheckIdle(); err != nil {
		return nil, err
	}
	p := &pendingRun{Request: req, service: s}
	if last := t.Newest(func(r *store.Run) bool { return r.SessionID == name }); last != nil {
		p.task, p.run = t, nextRun(t, last.Backend)
		err = p.useBackend(cmp.Or(req.Backend, last.Backend), last.Harness)
	} else {
		err = p.useOutsideSession(name)
	}
	if err != nil {
		return nil, err
	}
	if err := p.resolveOptions(); err != nil {
		return nil, err
	}
	return p.interactive(handover.Target{Backend: p.backend, Session: name}, "")
}

// useOutsideSession gives p the backend, model, folder and account of a session that no run
// has worked in.
func (p *pendingRun) useOutsideSession(id string) error {
	found, ok := session.Find(p.service, "", id)
	if !ok {
		return fmt.Errorf("%w or session: %q\nSee `handoff list`, or find a session with `handoff search WORDS`.", store.ErrNoRun, id)
	}
	name, model := backend.ForSession(p.service, found.Harness, found.Model)
	if name == "" && p.Backend == "" {
		return refusal.Errorf("no backend is known to have session %s, which used %s\nName one with --backend.", id, found.Model)
	}
	if p.Account != "" && found.Account != "" && account.ID(p.Account) != found.Account {
		return refusal.Errorf("session %s is in account %s\nLeave --account out.", id, found.Account)
	}
	p.run = &store.Run{Cwd: found.Dir}
	p.Account = cmp.Or(found.Account, p.Account)
	if cmp.Or(p.Backend, name) == name {
		p.run.Model = model
	}
	return p.useBackend(cmp.Or(p.Backend, name), found.Harness)
}

func (p *pendingRun) useBackend(name, harnessType string) (err error) {
	if p.backend, err = backend.Find(p.service, name); err != nil {
		return err
	}
	if p.backend.Type != harnessType {
		return refusal.Errorf("the session is one of %s, which backend %s does not use\nTo move it, run `handoff switch %[2]s --open --from SESSION`.", harnessType, name)
	}
	return nil
}
