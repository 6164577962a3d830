package claude

import (
	"testing"
	"time"

	"handoff/internal/event"
)

func TestResetTime(t *testing.T) {
	now := time.Date(2026, time.July, 15, 11, 0, 30, 0, time.FixedZone("local", 2*3600))
	for message, want := range map[string]string{
		"Session limit reached ∙ resets 10am":                            "2026-07-16 08:00",
		"5-hour limit reached ∙ resets 11am":                             "2026-07-15 09:00",
		"You've hit your limit · resets 3:30pm · /upgrade":               "2026-07-15 13:30",
		"You've hit your limit · resets 10am (UTC)":                      "2026-07-15 10:00",
		"You've hit your weekly limit · resets Jul 18, 12pm (UTC)":       "2026-07-18 12:00",
		"Weekly limit reached · Resets Jan 2 at 12:05 AM (Asia/Kolkata)": "2027-01-01 18:35",
		"Your limit will reset at 7pm (America/New_York).":               "2026-07-15 23:00",
		"out of extra usage · resets Feb 1, 2028, 9am (UTC)":             "2028-02-01 09:00",
		"Claude AI usage limit reached|1784116800":                       "2026-07-15 12:00",
		"resets 10am (Nowhere/Else)":                                     "0001-01-01 00:00",
		"resets soon; ask your team":                                     "0001-01-01 00:00",
		"You've hit your weekly limit":                                   "0001-01-01 00:00",
	} {
		if got := resetTime(message, now).UTC().Format("2006-01-02 15:04"); got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}

func TestQuotaFailureHasResetTime(t *testing.T) {
	r := &result{IsError: true, Text: "Session limit reached ∙ resets 10am"}
	if f := (errorState{}).failure(r); f.Kind != event.Quota || f.ResetAt.Hour() != 10 {
		t.Errorf("from the wording: %+v", f)
	}
	if f := (errorState{limit: rateLimit{Status: "rejected", ResetsAt: 1784116800}}).failure(r); f.ResetAt.Unix() != 1784116800 {
		t.Errorf("from the event: %+v", f)
	}
}
