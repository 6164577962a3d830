package web

import (
	"strconv"
	"time"

	"handoff/internal/plumbing/refusal"
)

// listUsage covers whole days in local time, up to and including today.
func listUsage(c apiRequest) (any, error) {
	days, err := strconv.ParseUint(c.query("days"), 10, 16)
	if err != nil {
		return nil, refusal.Errorf("days is no number of days: %q", c.query("days"))
	}
	st, err := c.Store()
	if err != nil {
		return nil, err
	}
	year, month, day := time.Now().Date()
	return st.Usage(time.Date(year, month, day+1-int(days), 0, 0, 0, 0, time.Local))
}
