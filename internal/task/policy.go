package task

import (
	"cmp"
	"os"
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/event"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
	"handoff/internal/supervisor"
	"handoff/internal/workspace"
)

// maxAttempts bounds --attempts.
const maxAttempts = 100

// newJob validates the request's policy, and returns a job that has it. If the
// run's backend is known to be spent, the run moves to a fallback or has to wait.
func (p *pendingRun) newJob() (*store.Job, error) {
	if err := p.addDefaultCommands(); err != nil {
		return nil, err
	}
	if err := p.resolveCheck(); err != nil {
		return nil, err
	}
	if p.run.Host != "" { // the backends are the host's, and so is the rest of this
		return &store.Job{Policy: p.Policy, Feedback: p.Feedback}, nil
	}
	if err := p.resolveReview(); err != nil {
		return nil, err
	}
	backends, err := p.backendOrder()
	if err != nil {
		return nil, err
	}
	job := &store.Job{Policy: p.Policy, Feedback: p.Feedback, Retry: store.RetryState{Backends: backends}}
	if len(backends) == 1 && !p.WaitForReset || p.forkedTask != nil {
		return job, nil
	}
	return job, p.skipSpentBackends(&job.Retry)
}

// addDefaultCommands gives a worktree run that may write the commands that it did not
// name: the setup that its task, or the task that it comes from, was given, and else
// the project's setup and check.
func (p *pendingRun) addDefaultCommands() error {
	p.CheckGiven, p.SetupGiven = p.CheckGiven || p.Check != "", p.SetupGiven || p.Setup != ""
	_, _, isCommand := p.backend.Harness.SlashCommand(p.Prompt)
	if p.NoProjectDefaults || isCommand || !p.hasWorktree() || p.run.Access == access.ReadOnly || !callerMayRunCommands() {
		return nil
	}
	c, err := p.service.Config()
	if err != nil {
		return err
	}
	project := c.Project(workspace.Project(p.run.Cwd))
	if !p.CheckGiven {
		p.Check = project.Check
	}
	if p.SetupGiven {
		return nil
	}
	p.Setup = project.Setup
	earlier := p.task
	if p.newWorktree != nil && p.newWorktree.parentTask != nil {
		earlier = p.newWorktree.parentTask
	}
	if given := earlier.Newest(func(r *store.Run) bool { return supervisor.PolicyOf(p.service, r).SetupGiven }); given != nil {
		p.Setup, p.SetupGiven = supervisor.PolicyOf(p.service, given).Setup, true
	}
	return nil
}

func callerMayRunCommands() bool { return !access.Workspace.Exceeds(access.CurrentCaller().Level) }

func (p *pendingRun) resolveCheck() error {
	mayBeRejected := p.Check != "" || p.Review != "" || p.Land || p.After != nil || p.retried != nil
	switch {
	case !mayBeRejected && (p.Attempts > 1 || p.Escalate != ""), p.Check == "" && p.CheckTimeout > 0 && p.retried == nil:
		return refusal.Errorf("--attempts, --escalate and --check-timeout act on a check\nGive one with --check COMMAND. The first two also act on --review and --land.")
	case p.Land && !callerMayRunCommands():
		return refusal.Errorf("landing changes the user's branch, which is more than this run's access allows\nLeave --land out.")
	case p.Setup != "" && !callerMayRunCommands():
		return refusal.Errorf("a setup runs a command unasked, which is more than this run's access allows\nLeave --setup out.")
	case p.Check != "" && !callerMayRunCommands():
		return refusal.Errorf("a check runs a command unasked, which is more than this run's access allows\nLeave --check out.")
	case p.Attempts < 0 || p.Attempts > maxAttempts:
		return refusal.Errorf("--attempts must be from 1 to %d", maxAttempts)
	}
	if err := cmp.Or(proc.Shell(p.Check).Err, proc.Shell(p.Setup).Err); err != nil {
		return refusal.Errorf("the check or the setup cannot run: %v\nPut its commands in a script, and name that.", err)
	}
	p.Attempts, p.CheckTimeout = max(p.Attempts, 1), cmp.Or(p.CheckTimeout, supervisor.DefaultCheckTimeout)
	if p.Escalate == "" || p.run.Host != "" {
		return nil
	}
	b, err := p.findFallback(p.Escalate)
	p.Escalate = b.Name
	return err
}

// resolveReview finds the backends that may review the work: the one that was asked for,
// and its usable fallbacks.
func (p *pendingRun) resolveReview() (err error) {
	if p.Review == "" {
		return nil
	}
	b, err := backend.Find(p.service, p.Review)
	if err != nil {
		return err
	}
	// It will work in a folder that may not exist yet.
	review := &pendingRun{service: p.service, backend: b, run: &store.Run{Cwd: os.TempDir(), Options: store.Options{Access: access.ReadOnly}}}
	if _, ok := b.Harness.Access[access.ReadOnly]; !ok {
		return refusal.Errorf("%s cannot review, because %s cannot be kept read-only\nChoose another backend for --review.", b.Name, b.Harness.Title)
	}
	if _, err := review.findFallback(b.Name); err != nil {
		return err
	}
	p.Review = b.Name
	p.Reviewers, err = review.backendOrder()
	return err
}

// backendOrder returns the run's backend and then its usable fallbacks. A fallback
// that cannot work is refused if the request named it, and else skipped.
func (p *pendingRun) backendOrder() ([]string, error) {
	fallbacks, requested := p.Fallback, p.Fallback != nil
	if !requested {
		fallbacks = p.backend.Fallback
	}
	order := []string{p.backend.Name}
	for _, name := range fallbacks {
		b, err := p.findFallback(name)
		switch {
		case requested && refusal.Is(err):
			return nil, err
		case err != nil:
			p.service.Warnf("%s cannot be a fallback: %v", name, event.Explain(err))
		case !slices.Contains(order, b.Name):
			order = append(order, b.Name)
		}
	}
	return order, nil
}

// findFallback returns the backend with a name, if it can take over the run's work
// at the same access level.
func (p *pendingRun) findFallback(name string) (backend.Backend, error) {
	b, err := backend.Find(p.service, name)
	if err != nil {
		return b, err
	}
	level := p.run.Access
	trial := &pendingRun{service: p.service, backend: b, task: p.task, run: &store.Run{Cwd: p.run.Cwd, Options: store.Options{Access: level}}}
	if err := trial.resolveOptions(); err != nil {
		return b, err
	}
	if err := b.Usable(); err != nil {
		return b, err
	}
	if theirs := b.Harness.Access[level]; p.backend.Harness.Access[level].Sandboxed && !theirs.Sandboxed {
		p.service.Warnf("%s confines access %s less than %s does: %s", b.Name, level, p.backend.Name, theirs.Summary)
	}
	return b, nil
}

func (p *pendingRun) skipSpentBackends(retry *store.RetryState) error {
	resetTime := backend.ResetTimes(p.service, p.accountHistory(), p.backend.Name, p.run.Account)
	name, at, err := backend.NextAvailable(retry.Backends, resetTime)
	if err != nil {
		return err
	}
	if !at.IsZero() && !p.WaitForReset {
		return nil // all are recorded as spent, so the first may as well try
	}
	retry.NotBefore = at
	if name == p.backend.Name {
		return nil
	}
	until, _ := resetTime(p.backend.Name) // it has just been read
	p.service.Warnf("%s is at its limit until %s, so %s does the work", p.backend.Name, until.Format(time.DateTime), name)
	if p.backend, err = backend.Find(p.service, name); err != nil {
		return err
	}
	p.run.Options = p.backend.TakeoverOptions(p.task, p.run.Options)
	p.run.Account, err = backend.ReadyAccount(p.service, p.accountHistory(), p.backend, "")
	return err
}
