package task

import (
	"os"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness"
)

// Elsewhere returns a usable backend that does not share the login of the session
// of h whose environment this process has. The fallbacks of the backends that do
// share it come first.
func (s *Service) Elsewhere(h *harness.Harness) (Backend, bool) {
	backends, _ := s.Backends() // a broken config offers none
	var candidates []Backend
	for _, b := range backends {
		for _, name := range b.Fallback {
			if next, err := s.Backend(name); err == nil && s.sharesLogin(b, h) {
				candidates = append(candidates, next)
			}
		}
	}
	for _, b := range append(candidates, backends...) {
		if !s.sharesLogin(b, h) && b.Usable() == nil {
			return b, true
		}
	}
	return Backend{}, false
}

// sharesLogin reports whether b may spend what this process's session of h does:
// it has the same harness, and neither another folder nor another credential.
func (s *Service) sharesLogin(b Backend, h *harness.Harness) bool {
	if b.Harness != h {
		return false
	}
	own := b.Expand(config.Placeholders{Model: b.Model}).Env
	if id, _ := s.AccountOf(b); id != "" && !b.sets(h.Accounts.Home) {
		own[h.Accounts.Home] = harness.Launch{Env: s.inAccount(userEnviron(), b, id)}.Getenv(h.Accounts.Home)
	}
	env := func(name string) string {
		if value, ok := own[name]; ok {
			return value
		}
		return os.Getenv(name)
	}
	if h.Folders != nil && h.Folders(env).Home != h.Folders(os.Getenv).Home {
		return false
	}
	for name, value := range own {
		// A token for some tool of the agent's is no login.
		logsIn := slices.Contains(h.Cleared, name) || strings.HasPrefix(name, strings.ToUpper(h.Type)+"_")
		if logsIn && slices.Contains(b.Secrets(), strings.TrimSpace(value)) && value != os.Getenv(name) {
			return false
		}
	}
	return true
}
