package codex

import (
	"io"
	"os"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// A rolloutPosition is the position in a transcript at which a turn starts.
type rolloutPosition struct {
	path   string
	offset int64
}

func endOfRollout(path string) rolloutPosition {
	position := rolloutPosition{path: path}
	if info, err := os.Stat(path); err == nil {
		position.offset = info.Size()
	}
	return position
}

// emitBlockedCalls emits the commands and patches that the sandbox blocked during a
// finished turn. The server sends no notification for a call that it blocks immediately.
// Only the model gets the result, so it must be read from the transcript.
func (m rolloutPosition) emitBlockedCalls(watcher harness.Watcher) {
	file, err := os.Open(m.path)
	if err != nil {
		return // the turn never began
	}
	defer file.Close()
	var blocked []event.Event
	d := newDecoder(new(harness.Session), func(e event.Event) {
		// Drop a blocked attempt if the same call was reported live later. Emitted now, the
		// older attempt would look like the latest one.
		blocked = slices.DeleteFunc(blocked, func(old event.Event) bool { return old.Kind == e.Kind && old.Text == e.Text && old.Path == e.Path })
	})
	d.meta = &payload{HistoryMode: "paginated"}
	d.outModelOnly = func(e event.Event) {
		if e.Outcome == event.Failed || e.Outcome == event.NotRun {
			blocked = append(blocked, e)
		}
	}
	_, _ = scan(io.NewSectionReader(file, m.offset, 1<<62), func(r *record) bool {
		d.handleRecord(r)
		return true
	})
	for _, e := range blocked {
		request := event.Request{Kind: event.RunCommand, Text: e.Text, Detail: e.Output}
		if e.Kind == event.Edit {
			request = event.Request{Kind: event.EditFile, Text: e.Path}
		}
		if e.Outcome == event.NotRun || containsAnyFold(e.Output, "read-only file system", "operation not permitted", "permission denied", "sandbox") {
			watcher.Emit(event.Event{Kind: event.Permission, Request: &request, Outcome: event.NotRun})
		}
		watcher.Emit(e)
	}
}
