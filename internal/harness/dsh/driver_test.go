package dsh

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/event"
	"handoff/internal/harness/harnesstest"
)

// withoutACP begins a stand-in for a DSH that has only its web profile.
const withoutACP = `[ "$2" = web ] || exit 1` + "\n"

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		limit  time.Duration
		script string
		kind   event.ErrorKind
		says   string
	}{
		"silent at once": {100 * time.Millisecond, "sleep 600", event.Timeout, "did not answer"},
		"never ready":    {time.Second, withoutACP + `echo '{}'; echo Welcome; sleep 600`, event.Timeout, "did not answer"},
		"broken":         {time.Minute, "echo requires the Cordis HMR service >&2; exit 1", event.Other, "Cordis HMR"},
		"killed":         {time.Minute, withoutACP + "kill -9 $$", event.Crashed, "without an answer"},
	} {
		t.Run(name, func(t *testing.T) {
			w := new(rig.Watcher)
			_, err := driver{c.limit}.Drive(t.Context(), harnesstest.StandIn(t, c.script), w)
			harnesstest.Fails(t, err, c.kind, c.says)
			for _, process := range w.Record().Processes {
				if process.Alive() {
					t.Error("it is still running")
				}
			}
		})
	}
}

func TestAnotherAPI(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	turn := harnesstest.StandIn(t, withoutACP+"echo dsh web: "+server.URL+"; sleep 600")
	if _, err := (driver{time.Minute}).Drive(t.Context(), turn, new(rig.Watcher)); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("got %v", err)
	}
}
