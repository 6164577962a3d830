// Package task is what the front doors call to dispatch and steer work.
//
// A dispatch is decided in the caller's process, so that a bad request is refused
// before a run exists. It is then handed to a supervisor, a detached second
// execution of this binary, which outlives the caller.
package task

import (
	"fmt"
	"sync"

	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
)

// A Service works on one home. It opens the config and the history when they
// are first needed, and is safe for concurrent use.
type Service struct {
	Home   home.Dir
	Warn   func(message string)
	Config func() (*config.Config, error)
	Store  func() (*store.Store, error)
}

// New returns the service of a home.
func New(dir home.Dir, warn func(message string)) *Service {
	s := &Service{Home: dir, Store: sync.OnceValues(func() (*store.Store, error) {
		st, err := openStore(dir)
		if err == nil {
			if err := run.Sweep(st); err != nil {
				warn(err.Error())
			}
		}
		return st, err
	})}
	return s.Fresh(warn)
}

func openStore(dir home.Dir) (*store.Store, error) { return store.Open(dir, all.OldLogs()...) }

// Fresh returns a service that shares s's history but reads the config anew. A
// program that keeps running takes one for each thing that it is asked to do.
func (s *Service) Fresh(warn func(message string)) *Service {
	return &Service{Home: s.Home, Warn: warn, Store: s.Store, Config: sync.OnceValues(func() (*config.Config, error) {
		c, err := config.Load(s.Home.Config(), all.Defaults())
		if err == nil {
			for _, warning := range c.Warnings {
				warn(warning)
			}
		}
		return c, err
	})}
}

// Settings returns the config, or else the defaults, for work that needs no
// backend and so should not fail with a broken config.
func (s *Service) Settings() *config.Config {
	c, err := s.Config()
	if err != nil {
		s.warnf("the config is ignored: %v", err)
		return &config.Config{Language: text.Locale()}
	}
	return c
}

func (s *Service) warnf(format string, args ...any) { s.Warn(fmt.Sprintf(format, args...)) }

// Find returns the run that a selector names: an id, a number of the day, or ""
// for the newest run.
func (s *Service) Find(selector string) (*store.Store, *store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, nil, err
	}
	r, err := run.Find(st, selector)
	return st, r, err
}

// List returns the runs that match a filter, newest first, as they truly stand.
func (s *Service) List(f store.Filter) ([]*store.Run, error) {
	st, err := s.Store()
	if err != nil {
		return nil, err
	}
	_ = run.Sweep(st) // opening the history has warned of a run that cannot be ended
	return st.List(f)
}

// A Refusal is an error in what was asked for, rather than in carrying it out.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Refuse returns a Refusal with a formatted message.
func Refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
