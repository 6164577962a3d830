package web

import (
	"strconv"
	"time"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/usage"
)

// listUsage covers whole days in local time, up to and including today.
func listUsage(c apiRequest) (any, error) {
	days, err := strconv.ParseUint(c.query("days"), 10, 16)
	if err != nil {
		return nil, refusal.Errorf("days is no number of days: %q", c.query("days"))
	}
	year, month, day := time.Now().Date()
	req := usage.Request{Sessions: c.query("sessions") == "true", By: []usage.Key{usage.Day, usage.Backend}}
	req.Since = time.Date(year, month, day+1-int(days), 0, 0, 0, 0, time.Local)
	if c.query("by") == string(usage.Backend) {
		req.By = []usage.Key{usage.Backend}
	}
	return usage.Totals(c.request.Context(), c.Service, req)
}
