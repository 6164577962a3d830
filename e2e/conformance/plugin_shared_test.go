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

// withPlugin returns a harness in which `handoff init` has installed the plugin,
// in a project with a pending ticket. Prepare changes the user's settings first.
// A turn that a test drives has no mark of a run, so it passes for the user's own.
func withPlugin(t *testing.T, harnessType string, prepare func(*trial)) *trial {
	t.Parallel()
	x := &trial{h: all.Lookup(harnessType), Rig: rig.New(t, nil).Handoff()}
	x.subject = subjects[harnessType](t, x.Rig)
	prepare(x)
	x.Write(x.home(".handoff", "config.yaml"), "reminder: {steer: true}\n")
	x.Run("handoff", "init", "--yes")
	x.Run("handoff", "ticket", "create", "--summary", ticketWords, "--next", "Parse dates", "--read", "README.md")
	return x
}

// A sequence answers the agent's requests in order, since a compaction removes
// what a script would go by. It keeps the requests that it answered.
type sequence struct {
	mu       sync.Mutex
	replies  []model.Reply
	requests []model.Request
	summary  model.Reply
}

func (x *trial) inOrder(replies ...model.Reply) *sequence {
	s := &sequence{replies: replies, summary: model.Reply{Say: "The work so far."}}
	x.Model.Play(func(r model.Request) (reply model.Reply) {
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

// expect checks how often each request held some words.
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

// long returns a reply of n words, none repeated, since agents look out for loops.
func long(stem string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s%x ", stem, i*7919)
	}
	return b.String()
}
