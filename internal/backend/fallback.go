package backend

import (
	"handoff/internal/harness"
	"handoff/internal/service"
)

// FallbacksFor returns the backends to which the calling session, of harness h and on a
// model, may move unasked at a limit. They are the usable fallbacks of the session's
// backend that do not share its login.
func FallbacksFor(s *service.Service, h *harness.Harness, model string) (fallbacks []Backend) {
	name, _ := ForSession(s, h.Type, model)
	own, _ := Find(s, name) // one that is not found has no fallback
	for _, name := range own.Fallback {
		if b, err := Find(s, name); err == nil && !sharesLogin(s, b, h) && b.Usable() == nil {
			fallbacks = append(fallbacks, b)
		}
	}
	return fallbacks
}
