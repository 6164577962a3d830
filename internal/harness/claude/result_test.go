package claude

import (
	"testing"

	"handoff/internal/event"
)

func TestQuotaFailureHasResetTime(t *testing.T) {
	r := &result{IsError: true, Text: "Session limit reached ∙ resets 10am"}
	if f := (errorState{}).failure(r); f.Kind != event.Quota || f.ResetAt.Hour() != 10 {
		t.Errorf("from the wording: %+v", f)
	}
	if f := (errorState{limit: rateLimit{Status: "rejected", ResetsAt: 1784116800}}).failure(r); f.ResetAt.Unix() != 1784116800 {
		t.Errorf("from the event: %+v", f)
	}
}
