package task

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/store"
)

const (
	// defaultCheckTimeout bounds a check unless the user says otherwise.
	defaultCheckTimeout = 10 * time.Minute
	// maxAttempts bounds --attempts.
	maxAttempts = 100
)

// A Policy is how a supervisor sees a dispatch through.
type Policy struct {
	Timeout time.Duration // for each agent, from its start

	// Fallback names the backends that go on when one is spent or out of reach. Nil
	// stands for the backend's own list.
	Fallback     []string
	WaitForReset bool

	Check        string // a shell line that must pass when the agent has ended
	CheckTimeout time.Duration
	Attempts     int    // how often each of the first backend and Escalate may try to pass it
	Escalate     string // the backend that tries next
}

// plan checks a draft's policy and completes the order's. If the draft's backend
// is known to be spent, it moves the draft to a fallback or makes it wait.
func (s *Service) plan(d *draft, o *order) error {
	if err := s.planCheck(d, o); err != nil {
		return err
	}
	named := o.Fallback != nil
	if !named {
		o.Fallback = d.backend.Fallback
	}
	o.Line = []string{d.backend.Name}
	for _, name := range o.Fallback {
		b, err := s.standIn(name, d)
		_, refused := errors.AsType[Refusal](err)
		switch {
		case refused && named:
			return err
		case err != nil:
			s.warnf("%s cannot be a fallback: %v", name, event.Explain(err))
		case !slices.Contains(o.Line, b.Name):
			o.Line = append(o.Line, b.Name)
		}
	}
	if len(o.Line) == 1 && !o.WaitForReset || d.run.State.ForkOf != "" {
		return nil
	}
	return s.skipSpent(d, o)
}

func (s *Service) planCheck(d *draft, o *order) error {
	switch {
	case o.Check == "" && (o.Attempts > 1 || o.Escalate != "" || o.CheckTimeout > 0):
		return Refuse("--attempts, --escalate and --check-timeout act on a check\nGive one with --check COMMAND.")
	case o.Check != "" && access.Workspace.Exceeds(callerFromEnv().access):
		return Refuse("a check runs a command unasked, which is more than this run's access allows\nLeave --check out.")
	case o.Attempts < 0 || o.Attempts > maxAttempts:
		return Refuse("--attempts must be from 1 to %d", maxAttempts)
	}
	o.Attempts, o.CheckTimeout = max(o.Attempts, 1), cmp.Or(o.CheckTimeout, defaultCheckTimeout)
	if o.Escalate == "" {
		return nil
	}
	b, err := s.standIn(o.Escalate, d)
	o.Escalate = b.Name
	return err
}

// standIn returns a backend that can take over a draft's work at its access level.
func (s *Service) standIn(name string, d *draft) (Backend, error) {
	b, err := s.Backend(name)
	if err == nil {
		err = s.settle(&store.Run{Task: d.run.Task, Cwd: d.run.Cwd, Options: store.Options{Access: d.run.Access}}, b, Request{})
	}
	if err == nil {
		err = b.Usable()
	}
	if err != nil {
		return b, err
	}
	if theirs := b.Harness.Access[d.run.Access]; d.backend.Harness.Access[d.run.Access].Sandboxed && !theirs.Sandboxed {
		s.warnf("%s confines access %s less than %s does: %s", b.Name, d.run.Access, d.backend.Name, theirs.Summary)
	}
	return b, nil
}

func (s *Service) skipSpent(d *draft, o *order) error {
	st, err := s.Store()
	if err != nil {
		return err
	}
	resets := s.resets(st, d.run, d.backend.Name)
	name, at, err := soonest(o.Line, resets)
	if err != nil || !at.IsZero() && !o.WaitForReset {
		return err // all are spent, as far as is remembered: the first may as well try
	}
	o.NotBefore = at
	if name == d.backend.Name {
		return nil
	}
	until, _ := resets(d.backend.Name)
	s.warnf("%s is at its limit until %s, so %s does the work", d.backend.Name, until.Format(time.DateTime), name)
	if d.backend, err = s.Backend(name); err != nil {
		return err
	}
	d.run.Options = d.task.standInOptions(d.backend, d.run.Options)
	return s.settleAccount(d.run, d.backend, "")
}

// soonest returns the first of the backends that are free now, with the zero
// time, or else the one that will be free first.
func soonest(backends []string, freeAt func(backend string) (time.Time, error)) (best string, bestAt time.Time, err error) {
	for _, name := range backends {
		at, err := freeAt(name)
		if err != nil {
			return "", at, err
		}
		if best == "" || at.Before(bestAt) {
			best, bestAt = name, at
		}
	}
	return best, bestAt, nil
}
