package session

import (
	"context"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// EndsAtLimit reports whether the last thing that a session's agent did was to fail at a
// usage limit, or for lack of credit.
func EndsAtLimit(ctx context.Context, found harness.Session) (bool, error) {
	var last event.Event
	_, err := Read(ctx, &found, func(e event.Event) {
		if !e.Subagent && e.Kind != event.Prompt && e.Kind != event.Usage {
			last = e
		}
	})
	return last.Kind == event.Error && harness.ProviderError{Message: last.Text}.IsLimit(), err
}
