package codex

import "handoff/internal/event"

// noteSubscription reports, once, that a subscription covers the turn. Only a subscription
// has usage windows.
func (s *stream) noteSubscription(n notification) {
	if s.subscribed || n.RateLimits == (rateLimits{}) {
		return
	}
	s.subscribed = true
	s.watcher.Emit(event.Event{Kind: event.Usage, Basis: event.Basis{Subscription: true}})
}
