package backend

import (
	"os"
	"slices"
	"strings"

	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/service"
)

// Alternative returns a usable backend to suggest when the calling session, of
// harness h, has reached a limit. It is one that does not share that session's
// login. The fallbacks of the backends that do share it are preferred.
func Alternative(s *service.Service, h *harness.Harness) (Backend, bool) {
	backends, _ := List(s) // a broken config offers none
	var fallbacks []Backend
	for _, b := range backends {
		for _, name := range b.Fallback {
			if fallback, err := Find(s, name); err == nil && sharesLogin(s, b, h) {
				fallbacks = append(fallbacks, fallback)
			}
		}
	}
	for _, b := range append(fallbacks, backends...) {
		if !sharesLogin(s, b, h) && b.Usable() == nil {
			return b, true
		}
	}
	return Backend{}, false
}

// sharesLogin reports whether b may spend the same quota as the calling session:
// it has the same harness and folder, and no other credential.
func sharesLogin(s *service.Service, b Backend, h *harness.Harness) bool {
	if b.Harness != h {
		return false
	}
	own := b.Expand(config.Placeholders{Model: b.Model}).Env
	if id, _ := ChooseAccount(s, nil, b, ""); id != "" && !b.sets(h.Accounts.HomeVar) {
		own[h.Accounts.HomeVar] = harness.Launch{Env: withAccount(s, userEnviron(), b, id)}.Getenv(h.Accounts.HomeVar)
	}
	getenv := func(name string) string {
		if value, ok := own[name]; ok {
			return value
		}
		return os.Getenv(name)
	}
	if h.Folders != nil && h.Folders(getenv).Home != h.Folders(os.Getenv).Home {
		return false
	}
	for name, value := range own {
		// A token for one of the agent's tools is not a login.
		isLogin := slices.Contains(h.ClearedVars, name) || strings.HasPrefix(name, strings.ToUpper(h.Type)+"_")
		if isLogin && slices.Contains(b.Secrets(), strings.TrimSpace(value)) && value != os.Getenv(name) {
			return false
		}
	}
	return true
}
