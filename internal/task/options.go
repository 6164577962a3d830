package task

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
)

// mergeOptions gives the run the options that were requested, or else those that
// it kept from its task, or else the backend's.
func (p *pendingRun) mergeOptions() {
	r, b := p.run, p.backend
	switch {
	case p.Model != "":
		r.Model, r.Pro = p.Model, false
	case p.Pro:
		r.Model, r.Pro = cmp.Or(b.ProModel, b.Model), true
	}
	r.Model, r.Effort = cmp.Or(r.Model, b.Model), cmp.Or(strings.ToLower(p.Effort), r.Effort)
	r.Access = cmp.Or(p.Access, r.Access, b.Access, access.Workspace)
}

// resolveOptions completes the run's folder, options and account, and refuses those
// that the caller or the backend cannot have.
func (p *pendingRun) resolveOptions() (err error) {
	if p.run.Host != "" {
		return p.resolveHostOptions()
	}
	p.mergeOptions()
	if err := p.limitAccess(); err != nil {
		return err
	}
	r, h := p.run, p.backend.Harness
	if _, ok := h.Access[r.Access]; !ok {
		return refusal.Errorf("%s cannot enforce access %s\nChoose another level with --access; `handoff backends` shows what each confines.", h.Title, r.Access)
	}
	if r.Effort != "" && !h.Effort {
		return refusal.Errorf("%s has no reasoning level to set\nLeave --effort out.", h.Title)
	}
	if p.Effort != "" && h.Efforts != nil && !slices.Contains(h.Efforts, r.Effort) {
		return refusal.Errorf("%s has no reasoning level %q\nUse one of %s.", h.Title, p.Effort, strings.Join(h.Efforts, ", "))
	}
	if err := backend.CheckRun(p.service, p.backend, r.Model); err != nil {
		return err
	}
	if r.Account, err = backend.ReadyAccount(p.service, p.accountHistory(), p.backend, p.Account); err != nil {
		return err
	}
	if w := p.task.Worktree(); w != nil && w.IsPending() {
		return nil
	}
	r.Cwd, err = run.Folder(cmp.Or(p.Dir, r.Cwd))
	return err
}

// limitAccess keeps the run's access within its caller's. It lowers a default
// level with a warning, and refuses one that was asked for.
func (p *pendingRun) limitAccess() error {
	limit := access.CurrentCaller().Level
	if p.MaxAccess != "" && limit.Exceeds(p.MaxAccess) {
		limit = p.MaxAccess
	}
	if !p.run.Access.Exceeds(limit) {
		return nil
	}
	if p.Access != "" {
		return refusal.Errorf("access %s is more than the %s of the run that asks for it\nAsk for less, or leave it to the person.", p.run.Access, limit)
	}
	p.service.Warnf("access is %s instead of %s: a run has no more than its caller", limit, p.run.Access)
	p.run.Access = limit
	return nil
}
