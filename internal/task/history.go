package task

import (
	"cmp"
	"slices"

	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/store"
)

// A history is a task's runs, in the order of their turns.
type history []*store.Run

func (s *Service) history(selector string) (history, error) {
	st, r, err := s.Find(selector)
	if err != nil {
		return nil, err
	}
	return st.Task(r.Task)
}

func (t history) last() *store.Run { return t[len(t)-1] }

func (t history) newest(match func(*store.Run) bool) *store.Run {
	for _, r := range slices.Backward(t) {
		if match(r) {
			return r
		}
	}
	return nil
}

// lastOn returns the task's latest run on a backend, or nil.
func (t history) lastOn(backend string) *store.Run {
	return t.newest(func(r *store.Run) bool { return r.Backend == backend })
}

// inSession returns the latest run in the task's session on a backend, or nil.
func (t history) inSession(backend string) *store.Run {
	return t.newest(func(r *store.Run) bool { return r.Backend == backend && r.SessionID != "" })
}

// before returns the runs that had their turns before the one with an id.
func (t history) before(id string) history {
	return t[:max(0, slices.IndexFunc(t, func(r *store.Run) bool { return r.ID == id }))]
}

// through returns the runs up to and including the one with an id.
func (t history) through(id string) history { return t[:len(t.before(id))+1] }

// idle refuses a task that has a run in progress.
func (t history) idle() error {
	if r := t.newest(func(r *store.Run) bool { return !r.Ended() }); r != nil {
		return Refuse("%s is still %s\nWait for it with `handoff wait %[1]s`, or stop it with `handoff cancel %[1]s`.", r.ID, r.Status)
	}
	return nil
}

// next returns a run that goes on with the task on b, with what it keeps: the
// task's folder, and its options on b, or else just its access.
func (t history) next(b Backend) *store.Run {
	r := &store.Run{Task: t.last().Task, Cwd: t.last().Cwd, Options: store.Options{Access: t.last().Access}}
	if own := t.lastOn(b.Name); own != nil {
		r.Options = own.Options
	} else if origin, ok := t.originOn(b.Name); ok {
		r.Model = origin.Model
	}
	return r
}

// standInOptions returns the options with which b takes over a run that had others.
func (t history) standInOptions(b Backend, others store.Options) store.Options {
	o := store.Options{Model: b.Model}
	if others.Pro {
		o = store.Options{Model: cmp.Or(b.ProModel, b.Model), Pro: true}
	}
	if own := t.lastOn(b.Name); own != nil {
		o = own.Options
	}
	o.Access, o.Mode = others.Access, others.Mode
	return o
}

// workingAccess returns the task's latest access outside reviews, or "".
func (t history) workingAccess() access.Level {
	if r := t.newest(func(r *store.Run) bool { return r.Mode != checkpoint.Review }); r != nil {
		return r.Access
	}
	return ""
}
