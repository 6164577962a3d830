package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"handoff/internal/event"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
)

// pollInterval is how soon the page sees new output.
const pollInterval = 60 * time.Millisecond

// stream sends a task's updates, beginning with its last page, until the page leaves.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	st, err := s.service.Store()
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	push := func(name string, value any) {
		data, _ := json.Marshal(value) // none of ours fails
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
		_ = http.NewResponseController(w).Flush() // if the page has gone, its context ends
	}
	feed, err := run.NewFeed(s.service.Runs(), r.PathValue("run"))
	for poll, sweep := time.Tick(pollInterval), time.Tick(2*time.Second); err == nil; {
		var u run.Update
		if u, err = feed.Next(r.Context()); err == nil && (u.Runs != nil || u.Reset || u.Excerpts != nil) {
			push("update", newUpdate(u))
		}
		select {
		case <-r.Context().Done():
			return
		case <-poll:
		case <-sweep:
			_ = run.Sweep(st) // opening the history has warned of a run that cannot be ended
		}
	}
	push("failure", event.Explain(err))
}

func earlierEvents(c call) (any, error) {
	offset, err := strconv.ParseUint(c.query("before"), 10, 63)
	if err != nil {
		return nil, refusal.Errorf("before is no offset: %q", c.query("before"))
	}
	page, err := run.PageBefore(c.request.Context(), c.Runs(), run.Position{Run: c.path("run"), Offset: int64(offset)})
	return newUpdate(run.Update{Page: page}), err
}
