package conformance

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/harness/all"
)

const (
	ticketWords = "Finish the OSPREY parser"
	reminder    = "handoff: this session has been compacted automatically 1 time(s)."
)

// withPlugin returns a harness in which `handoff init` has installed the plugin, in a
// project with a pending ticket. Before that, prepare can change the user's settings. A
// turn that a test drives is not marked as a handoff run, so the plugin treats it as
// the user's own.
func withPlugin(t *testing.T, harnessType string, prepare func(*harnessTest)) *harnessTest {
	t.Parallel()
	x := &harnessTest{h: all.Lookup(harnessType), Rig: rig.New(t, nil).Handoff()}
	x.harnessSetup = setups[harnessType](t, x.Rig)
	prepare(x)
	x.Write(x.home(".handoff", "config.yaml"), "reminder: {steer: true}\n")
	x.Run("handoff", "init", "--yes")
	x.Run("handoff", "ticket", "create", "--summary", ticketWords, "--next", "Parse dates", "--read", "README.md")
	return x
}

// A sequence answers the agent's requests in order. A Script cannot be used, because a
// compaction removes the text that it would match. A sequence records the requests that
// it answered.
type sequence struct {
	mu       sync.Mutex
	replies  []model.Reply
	requests []model.Request
	summary  model.Reply
}

func (x *harnessTest) inOrder(replies ...model.Reply) *sequence {
	s := &sequence{replies: replies, summary: model.Reply{Say: "The work so far."}}
	x.Model.SetScript(func(r model.Request) (reply model.Reply) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Compacting || len(r.Tools) == 0 || strings.Contains(r.Prompt, "handoff document") {
			return s.summary
		}
		if n := len(s.requests); n < len(s.replies) {
			reply = s.replies[n]
		}
		s.requests = append(s.requests, r)
		return reply
	})
	return s
}

// expect checks how often words occurred in each request.
func (s *sequence) expect(t *testing.T, words string, want ...int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	var got []int
	for _, r := range s.requests {
		got = append(got, strings.Count(r.Text, words))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the requests held %q %v times, want %v", words, got, want)
	}
}

// longText returns n different words. Agents detect repeated text as a loop.
func longText(stem string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s%x ", stem, i*7919)
	}
	return b.String()
}
