// Package backend makes a configured backend ready to start: it finds the
// program, chooses the account, and builds the environment and the list of MCP
// servers. It also knows which backends have spent their quota.
package backend

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
	"handoff/internal/store"
)

// A Backend is a backend of the config together with its harness.
type Backend struct {
	config.Backend
	Harness *harness.Harness
}

// Plain returns a harness as a backend with no settings.
func Plain(h *harness.Harness) Backend { return Backend{config.Backend{Name: h.Type, Type: h.Type}, h} }

// OnHost stands for a host's backend, of which only the name is known here.
func OnHost(name string) Backend {
	return Backend{config.Backend{Name: name}, &harness.Harness{Title: "the host's harness", MCP: true}}
}

// List returns the backends of the config, in order.
func List(s *service.Service) ([]Backend, error) {
	c, err := s.Config()
	if err != nil {
		return nil, err
	}
	var backends []Backend
	for _, b := range c.Backends {
		backends = append(backends, Backend{b, all.Lookup(b.Type)})
	}
	return backends, nil
}

// ListUsable returns the backends of the config that are Usable.
func ListUsable(s *service.Service) ([]Backend, error) {
	backends, err := List(s)
	return slices.DeleteFunc(backends, func(b Backend) bool { return b.Usable() != nil }), err
}

// Find returns the backend with a name, or the default one for "". A harness's
// type also names a backend, which has the harness's own settings.
func Find(s *service.Service, name string) (Backend, error) {
	c, err := s.Config()
	if err != nil {
		return Backend{}, err
	}
	if b, ok := c.Backend(name); ok {
		return Backend{b, all.Lookup(b.Type)}, nil
	}
	if h := all.Lookup(strings.ToLower(name)); h != nil && !h.Internal {
		return Plain(h), nil
	}
	backends, _ := List(s) // the config has been read
	switch {
	case name != "":
		var names []string
		for _, b := range backends {
			names = append(names, b.Name)
		}
		return Backend{}, refusal.Errorf("unknown backend %q\nUse one of %s, or add it to %s.", name, strings.Join(names, ", "), c.Path)
	case c.BuiltIn:
		return firstUsable(backends)
	}
	return backends[0], nil
}

func firstUsable(backends []Backend) (Backend, error) {
	var reasons []string
	for _, b := range backends {
		err := b.Usable()
		if err == nil {
			return b, nil
		}
		reasons = append(reasons, fmt.Sprintf("  %s: %s", b.Name, strings.ReplaceAll(event.Explain(err), "\n", ". ")))
	}
	return Backend{}, refusal.Errorf("no backend is usable\n%s\nTo look around without one, run `handoff demo`.", strings.Join(reasons, "\n"))
}

// ForSession returns the backend that a session begun outside handoff belongs to,
// and the session's model as that backend spells it. Among the backends of the
// session's harness, that is the one with the model, or else the first that
// IsUsersOwn. A session on a model of the harness's own maker goes only to such a
// backend. The name is "" if there is none.
func ForSession(s *service.Service, harnessType, sessionModel string) (name, model string) {
	baseName := func(model string) string {
		base, _, _ := strings.Cut(strings.ToLower(model), "[") // a transcript drops a suffix such as [1m]
		return base
	}
	backends, _ := List(s) // a broken config has none
	if b, err := Find(s, harnessType); err == nil {
		backends = append(backends, b)
	}
	for _, b := range backends {
		if b.Type != harnessType || !b.IsUsersOwn() && b.isMakersModel(sessionModel) {
			continue
		}
		for _, own := range []string{b.Model, b.ProModel} {
			if own != "" && baseName(own) == baseName(sessionModel) {
				return b.Name, own
			}
		}
		if name == "" && b.IsUsersOwn() {
			name = b.Name
		}
	}
	return name, sessionModel
}

// Usable returns why the backend cannot work, as far as that is known without
// starting it, or nil.
func (b Backend) Usable() error {
	if _, err := b.resolveCommand(b.Expand(config.Placeholders{Model: b.Model}).Command); err != nil {
		return err
	}
	return b.CheckCredentials()
}

// About describes a backend to a person who chooses one.
func (b Backend) About() string {
	return cmp.Or(b.Description, strings.TrimSuffix(b.Harness.Title+", "+b.Model, ", "))
}

// TakeoverOptions returns the options with which b takes over a run of task t from
// another backend. It keeps that run's access and mode, and uses the model that
// the task last had on b.
func (b Backend) TakeoverOptions(t store.Task, previous store.Options) store.Options {
	o := store.Options{Model: b.Model}
	if previous.Pro {
		o = store.Options{Model: cmp.Or(b.ProModel, b.Model), Pro: true}
	}
	if own := t.LastHereOn(b.Name); own != nil {
		o = own.Options
	}
	o.Access, o.Mode = previous.Access, previous.Mode
	return o
}

// resolveCommand returns command, or else the harness's, with an absolute path.
func (b Backend) resolveCommand(command []string) ([]string, error) {
	if len(command) == 0 {
		command = b.Harness.Command
	}
	if b.Harness.Internal {
		return command, nil
	}
	path, err := b.Harness.Find(command)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	return slices.Concat([]string{path}, command[1:]), err
}
