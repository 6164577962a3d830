package task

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
)

// A Backend is a backend of the config together with its harness.
type Backend struct {
	config.Backend
	Harness *harness.Harness
}

// Backends returns the backends of the config, in order.
func (s *Service) Backends() ([]Backend, error) {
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

// Backend returns the backend with a name, or the default one for "". A
// harness's type names a backend too, with the harness's own settings.
func (s *Service) Backend(name string) (Backend, error) {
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
	backends, _ := s.Backends()
	switch {
	case name != "":
		var names []string
		for _, b := range backends {
			names = append(names, b.Name)
		}
		return Backend{}, Refuse("unknown backend %q\nUse one of %s, or add it to %s.", name, strings.Join(names, ", "), c.Path)
	case !c.BuiltIn:
		return backends[0], nil
	}
	var reasons []string
	for _, b := range backends {
		err := b.Usable()
		if err == nil {
			return b, nil
		}
		reasons = append(reasons, fmt.Sprintf("  %s: %s", b.Name, strings.ReplaceAll(event.Explain(err), "\n", ". ")))
	}
	return Backend{}, Refuse("no backend is usable\n%s\nTo look around without one, run `handoff demo`.", strings.Join(reasons, "\n"))
}

// Usable returns why the backend cannot work, as far as that shows without starting it.
func (b Backend) Usable() error {
	_, err := b.resolve(b.Expand(config.Placeholders{Model: b.Model}).Command)
	return cmp.Or(err, b.CheckToken())
}

// resolve returns the backend's command, or else its harness's, with an absolute path.
func (b Backend) resolve(command []string) ([]string, error) {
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

// Plain returns a harness as a backend with no settings.
func Plain(h *harness.Harness) Backend { return Backend{config.Backend{Name: h.Type, Type: h.Type}, h} }
