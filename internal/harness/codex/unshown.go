package codex

import (
	"io"
	"os"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// A rolloutMark is where in its transcript a turn begins.
type rolloutMark struct {
	path   string
	offset int64
}

func markRollout(path string) rolloutMark {
	mark := rolloutMark{path: path}
	if info, err := os.Stat(path); err == nil {
		mark.offset = info.Size()
	}
	return mark
}

// reportUnshown emits what the sandbox refused during a turn that has ended.
// The server says nothing of a patch or command that it stops at once: only the
// model is told, and so the transcript.
func (m rolloutMark) reportUnshown(watcher harness.Watcher) {
	file, err := os.Open(m.path)
	if err != nil {
		return // the turn never began
	}
	defer file.Close()
	var stopped []event.Event
	d := newDecoder(new(harness.Session), func(e event.Event) {
		// Reported this late, an attempt would hide a later one that was shown.
		stopped = slices.DeleteFunc(stopped, func(old event.Event) bool { return old.Kind == e.Kind && old.Text == e.Text && old.Path == e.Path })
	})
	d.meta = &payload{HistoryMode: "paginated"}
	d.unshown = func(e event.Event) {
		if e.Outcome == event.Failed || e.Outcome == event.NotRun {
			stopped = append(stopped, e)
		}
	}
	_, _ = scan(io.NewSectionReader(file, m.offset, 1<<62), func(r *record) bool {
		d.take(r)
		return true
	})
	for _, e := range stopped {
		request := event.Request{Kind: event.RunCommand, Text: e.Text, Detail: e.Output}
		if e.Kind == event.Edit {
			request = event.Request{Kind: event.EditFile, Text: e.Path}
		}
		if e.Outcome == event.NotRun || mentions(e.Output, "read-only file system", "operation not permitted", "permission denied", "sandbox") {
			watcher.Emit(event.Event{Kind: event.Permission, Request: &request, Outcome: event.NotRun})
		}
		watcher.Emit(e)
	}
}
