package run

import (
	"errors"

	"handoff/internal/store"
)

// A History looks up runs and tasks, and opens the database when it is first
// asked. It never reports a run as in progress when its supervisor has died.
type History func() (*store.Store, error)

// Find returns the run that a selector names: an id, a number of the day, or ""
// for the newest run.
func (open History) Find(selector string) (*store.Store, *store.Run, error) {
	st, err := open()
	if err != nil {
		return nil, nil, err
	}
	r, err := Find(st, selector)
	return st, r, err
}

// Latest returns the newest attempt of the job that a selector names.
func (open History) Latest(selector string) (*store.Store, *store.Run, error) {
	st, r, err := open.Find(selector)
	if err != nil {
		return nil, nil, err
	}
	r, err = Latest(st, r)
	return st, r, err
}

// List returns the runs that match a filter, newest first.
func (open History) List(f store.Filter) ([]*store.Run, error) {
	st, err := open()
	if err != nil {
		return nil, err
	}
	_ = Sweep(st) // opening the database has already warned of a run that cannot be ended
	return st.List(f)
}

// Task returns the task of the run that a selector names.
func (open History) Task(selector string) (store.Task, error) {
	st, r, err := open.Find(selector)
	if err != nil {
		return nil, err
	}
	return st.Task(r.Task)
}

// TaskOfRun returns the task of a run, or nil if id is empty or names no run.
func (open History) TaskOfRun(id string) (store.Task, error) {
	if id == "" {
		return nil, nil
	}
	t, err := open.Task(id)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	}
	return t, err
}

// TaskOfSession returns the task that worked in a session or took it over, or nil.
func (open History) TaskOfSession(id string) (store.Task, error) {
	st, err := open()
	if err != nil {
		return nil, err
	}
	r, err := st.InSession(id)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return open.TaskOfRun(r.ID)
}
