package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func (h *testHome) bytesRead() (n int) {
	data, err := os.ReadFile("/proc/self/io")
	if err != nil {
		h.Skip(err)
	}
	_, err = fmt.Sscanf(string(data), "rchar: %d", &n)
	h.check(err)
	return n
}

func TestOnlyWhatWasAppendedIsRead(t *testing.T) {
	for _, harness := range bookmarked {
		t.Run(harness, func(t *testing.T) {
			h := newHome(t)
			s := h.newSession(harness, "/a").prompt("one").say("hello")
			for range 40 {
				s.run("cat log", strings.Repeat("a line of output\n", 6000), 0).save(0)
			}
			s.say("done").save(0)
			h.find(Query{Words: "done"})
			s.say("flaky").save(0)
			before := h.bytesRead()
			if got, read := h.titles(Query{Words: "flaky hello"}), h.bytesRead()-before; got != "one" || read > 1e6 {
				t.Errorf("found %q, and read %d bytes of a transcript of 4 MB", got, read)
			}
		})
	}
}

func TestInterruptedBuildGoesOn(t *testing.T) {
	h := newHome(t)
	for range longUpdateSources {
		h.newSession("claude", "/a").prompt("one").save(0)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := Find(ctx, h.service(), Query{Words: "one", Progress: func(done, _ int) {
		if done > 0 {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the interrupted search: %v", err)
	}
	found := h.find(Query{Words: "one", Progress: func(_, total int) { t.Errorf("all %d sessions are read again", total) }})
	if len(found) != longUpdateSources {
		t.Errorf("found %d sessions", len(found))
	}
}
