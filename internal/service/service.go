// Package service holds the dependencies that the packages above it share: the
// home, the config and the database. It opens them and has no rules of its own.
package service

import (
	"fmt"
	"sync"

	"handoff/internal/account"
	"handoff/internal/checkpoint"
	"handoff/internal/config"
	"handoff/internal/harness/all"
	"handoff/internal/mcplist"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/run"
	"handoff/internal/store"
)

// A Service is the dependencies of one home. It opens the config and the database
// when they are first needed, and is safe for concurrent use.
type Service struct {
	Home   home.Dir
	Warn   func(message string)
	Inform func(message string) // nil if the front end shows only warnings
	Config func() (*config.Config, error)
	Store  func() (*store.Store, error)
}

// New returns the service of a home. Opening its database also ends the runs
// whose supervisors have died.
func New(dir home.Dir, warn func(message string)) *Service {
	s := NewWithoutSweep(dir, warn)
	open := s.Store
	s.Store = sync.OnceValues(func() (*store.Store, error) {
		st, err := open()
		if err != nil {
			return nil, err
		}
		if err := run.Sweep(st); err != nil {
			warn(err.Error())
		}
		return st, nil
	})
	return s
}

// NewWithoutSweep is New for a supervisor, whose caller has just swept. Sweeping
// a long queue takes memory, which a waiting supervisor would keep.
func NewWithoutSweep(dir home.Dir, warn func(message string)) *Service {
	s := &Service{Home: dir, Warn: warn}
	s.Store = sync.OnceValues(func() (*store.Store, error) {
		st, err := store.Open(dir, all.LegacyLogs()...)
		if err == nil {
			st.Notify = func(r *store.Run, occasions []store.Occasion) { s.notify(st, r, occasions) }
		}
		return st, err
	})
	return s.Fresh(warn)
}

// Fresh returns a service that shares s's database but reads the config again. A
// program that keeps running takes one for each request.
func (s *Service) Fresh(warn func(message string)) *Service {
	return &Service{Home: s.Home, Warn: warn, Store: s.Store, Config: sync.OnceValues(func() (*config.Config, error) {
		c, err := config.Load(s.Home.Config(), all.Defaults())
		if err != nil {
			return nil, err
		}
		for _, warning := range c.Warnings {
			warn(warning)
		}
		return c, nil
	})}
}

// Warnf calls Warn with a formatted message.
func (s *Service) Warnf(format string, args ...any) { s.Warn(fmt.Sprintf(format, args...)) }

// Informf tells the person of a choice that was made for them.
func (s *Service) Informf(format string, args ...any) {
	if s.Inform != nil {
		s.Inform(fmt.Sprintf(format, args...))
	}
}

// Settings returns the config, or the defaults if it is broken. It is for work
// that needs no backend.
func (s *Service) Settings() *config.Config {
	c, err := s.Config()
	if err != nil {
		s.Warnf("the config is ignored: %v", err)
		return &config.Config{Language: text.Locale()}
	}
	return c
}

// Redactor returns a redactor that knows the configured tokens, unless the config is broken.
func (s *Service) Redactor() *redact.Redactor {
	c, err := s.Config()
	if err != nil {
		s.Warnf("the configured tokens are unknown, and redacted only by their looks: %v", err)
		return redact.New(nil)
	}
	return redact.New(c.Secrets())
}

// Runs returns the history of runs.
func (s *Service) Runs() run.History { return s.Store }

// Accounts returns the list of accounts.
func (s *Service) Accounts() account.Registry { return account.Registry(s.Home.Join("accounts")) }

// Servers returns the list of the user's MCP servers.
func (s *Service) Servers() mcplist.File { return mcplist.File(s.Home.Join("mcp.json")) }

// Checkpoints returns the store of checkpoints.
func (s *Service) Checkpoints() checkpoint.Store { return checkpoint.Store(s.Home.Join("checkpoints")) }
