package codex

import (
	"bytes"
	"io"
	"os"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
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

// responses returns the tokens of each response that the transcript has after the position.
func (m rolloutPosition) responses() (all []tokens) {
	file, err := os.Open(m.path)
	if err != nil {
		return nil // the turn never began
	}
	defer file.Close()
	for line := range jsonl.Lines(io.NewSectionReader(file, m.offset, 1<<62)) {
		if !bytes.Contains(line, []byte(`"type":"token_usage_record"`)) {
			continue
		}
		usage := jsonl.As[struct {
			Payload struct {
				Usage struct {
					Input      int64 `json:"input_tokens"`
					CacheRead  int64 `json:"cached_input_tokens"`
					CacheWrite int64 `json:"cache_write_input_tokens"`
					Output     int64 `json:"output_tokens"`
					Reasoning  int64 `json:"reasoning_output_tokens"`
				} `json:"usage"`
			} `json:"payload"`
		}](line).Payload.Usage
		if response := tokens(usage); response != (tokens{}) {
			all = append(all, response)
		}
	}
	return all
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
