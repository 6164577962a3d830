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

// stream sends a task's updates, beginning with its last page, until the client disconnects.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	st, err := s.service.Store()
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	sendEvent := func(name string, value any) {
		data, _ := json.Marshal(value) // these values always encode
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
		_ = http.NewResponseController(w).Flush() // if the client has disconnected, the request's context ends
	}
	feed, err := run.NewFeed(s.service.Runs(), r.PathValue("run"))
	if err != nil {
		sendEvent("failure", event.Explain(err))
		return
	}
	poll, sweep := time.Tick(pollInterval), time.Tick(2*time.Second)
	for {
		u, err := feed.Next(r.Context())
		if err != nil {
			sendEvent("failure", event.Explain(err))
			return
		}
		if u.Runs != nil || u.Reset || u.Excerpts != nil {
			sendEvent("update", newUpdate(s.service, u))
		}
		select {
		case <-r.Context().Done():
			return
		case <-poll:
		case <-sweep:
			_ = run.Sweep(st) // opening the history already warned about any run that cannot be ended
		}
	}
}

func earlierEvents(c apiRequest) (any, error) {
	offset, err := strconv.ParseUint(c.query("before"), 10, 63)
	if err != nil {
		return nil, refusal.Errorf("before is no offset: %q", c.query("before"))
	}
	page, err := run.PageBefore(c.request.Context(), c.Runs(), run.Position{Run: c.path("run"), Offset: int64(offset)})
	return newUpdate(c.Service, run.Update{Page: page}), err
}
