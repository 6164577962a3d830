package store

import (
	"slices"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/workspace"
)

// A Task is the runs of one task, in the order in which they took their turns.
type Task []*Run

// ID returns the task's id.
func (t Task) ID() string { return t[0].Task }

// Last returns the latest run. The task must have one.
func (t Task) Last() *Run { return t[len(t)-1] }

// Newest returns the latest run that matches, or nil.
func (t Task) Newest(match func(*Run) bool) *Run {
	for _, r := range slices.Backward(t) {
		if match(r) {
			return r
		}
	}
	return nil
}

// LastOn returns the latest run on a backend, or nil.
func (t Task) LastOn(backend string) *Run {
	return t.Newest(func(r *Run) bool { return r.Backend == backend })
}

// LastHereOn is LastOn without the runs on hosts, whose backends only share a name with those here.
func (t Task) LastHereOn(backend string) *Run {
	return t.Newest(func(r *Run) bool { return r.Backend == backend && r.Host == "" })
}

// LastWithSession returns the latest run on a backend that had a session, or nil.
func (t Task) LastWithSession(backend string) *Run {
	return t.Newest(func(r *Run) bool { return r.Backend == backend && r.SessionID != "" })
}

// Before returns the runs before the one with an id.
func (t Task) Before(id string) Task {
	return t[:max(0, slices.IndexFunc(t, func(r *Run) bool { return r.ID == id }))]
}

// Through returns the runs up to and including the one with an id.
func (t Task) Through(id string) Task { return t[:len(t.Before(id))+1] }

// With returns a copy of the task with one more run.
func (t Task) With(r *Run) Task { return append(slices.Clip(t), r) }

// CheckIdle refuses a task that has a run in progress.
func (t Task) CheckIdle() error {
	if r := t.Newest(func(r *Run) bool { return !r.Ended() }); r != nil {
		return refusal.Errorf("%s is still %s\nWait for it with `handoff wait %[1]s`, or stop it with `handoff cancel %[1]s`.", r.ID, r.Status)
	}
	return nil
}

// WorkingAccess returns the access of the latest run that is not a review. A task of
// reviews alone has the access that it was begun with by name, or else "".
func (t Task) WorkingAccess() access.Level {
	if r := t.Newest(func(r *Run) bool { return r.Mode != checkpoint.Review || r.State.OwnAccess }); r != nil {
		return r.Access
	}
	return ""
}

// NextOptions returns the options that the task's next run on a backend keeps: those
// that the task had there, or else just its access. A review's mode and access end with it.
func (t Task) NextOptions(backend string) Options {
	own := t.LastHereOn(backend)
	if own == nil {
		origin, _ := t.OriginOn(backend)
		return Options{Model: origin.Model, Access: t.WorkingAccess()}
	}
	o := own.Options
	if o.Mode == checkpoint.Review {
		o.Mode, o.Access = checkpoint.Continue, t.WorkingAccess()
	} else if own != t.LastOn(backend) { // it has been on a host since
		o.Access = t.WorkingAccess()
	}
	return o
}

// OriginOn returns the session that the task took over on a backend, as long as
// no run has had a session on that backend since.
func (t Task) OriginOn(backend string) (Origin, bool) {
	for _, r := range slices.Backward(t) {
		if r.Backend == backend && r.SessionID != "" {
			break
		}
		for _, origin := range slices.Backward(r.Origins()) {
			if origin.Backend == backend {
				return origin, true
			}
		}
	}
	return Origin{}, false
}

// LastWorktree returns the latest worktree that the task has had, or nil.
func (t Task) LastWorktree() *workspace.Worktree {
	if r := t.Newest(func(r *Run) bool { return r.State.Worktree != nil }); r != nil {
		return r.State.Worktree
	}
	return nil
}

// Worktree returns the task's worktree, or nil if it has none or that was landed or discarded.
func (t Task) Worktree() *workspace.Worktree {
	if w := t.LastWorktree(); w != nil && w.ClosedBy() == "" {
		return w
	}
	return nil
}
