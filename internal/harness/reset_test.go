package harness

import (
	"testing"
	"time"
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
		"Try again at 4:37 PM.":                                          "2026-07-15 14:37",
		"or try again at Dec 28th, 2026 4:37 AM.":                        "2026-12-28 02:37",
		"Your limit will reset at 2026-07-15 23:03:31][2026]":            "2026-07-15 15:03",
		"您的限额将在 2026-07-16 07:41:44 重置。":                                 "2026-07-15 23:41",
		"resets at 2026-07-15T15:00:00Z (2056)":                          "2026-07-15 15:00",
		"resets at 2026-07-15T15:00:00-03:30":                            "2026-07-15 18:30",
		"It will reset at 2026-07-15 20:00:00 +0800 CST":                 "2026-07-15 12:00",
		"You will regain access on 2026-09-01 at 00:00 UTC.":             "2026-09-01 00:00",
		"Resets at 10:00 UTC.":                                           "2026-07-15 10:00",
		"Resets at 20:00 (UTC+8)":                                        "2026-07-15 12:00",
		"Please retry in 44m10.167255338s.":                              "2026-07-15 09:44",
		"Try again later, or try again in 2 days 3 hours 1 minute":       "2026-07-17 12:01",
		"resets in 1 month":                                              "0001-01-01 00:00",
		"resets at 2026-07-15 20:00:00":                                  "0001-01-01 00:00",
		"resets at 10:00 CST":                                            "0001-01-01 00:00",
		"retry 3 of 10":                                                  "0001-01-01 00:00",
		"resets soon; ask your team":                                     "0001-01-01 00:00",
		"You've hit your weekly limit":                                   "0001-01-01 00:00",
	} {
		if got := resetTime(message, now).UTC().Format("2006-01-02 15:04"); got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
}
