package codex

import (
	"bytes"
	"io"
	"os"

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

// A callKey is the same for every attempt at one command, or at editing one file.
type callKey struct{ command, path string }

func keyOf(e event.Event) callKey { return callKey{e.Text, e.Path} }

// An unreportedCall is a failed command or edit that the server sent no item for.
type unreportedCall struct {
	event.Event
	repeated bool // a later attempt has an item
}

// unreportedCalls returns those that the transcript has after the position.
func (m rolloutPosition) unreportedCalls() (calls []unreportedCall) {
	file, err := os.Open(m.path)
	if err != nil {
		return nil // the turn never began
	}
	defer file.Close()
	d := newDecoder(new(harness.Session), func(e event.Event) {
		for i, call := range calls {
			if call.Kind == e.Kind && keyOf(call.Event) == keyOf(e) {
				calls[i].repeated = true
			}
		}
	})
	d.meta = &payload{HistoryMode: "paginated"}
	d.outModelOnly = func(e event.Event) {
		if e.Outcome == event.Failed || e.Outcome == event.NotRun {
			calls = append(calls, unreportedCall{Event: e})
		}
	}
	_, _ = scan(io.NewSectionReader(file, m.offset, 1<<62), func(r *record) bool {
		d.handleRecord(r)
		return true
	})
	return calls
}

// emitUnreportedCalls emits the commands and patches that failed without an item. Codex
// sends none for a patch that it rejects, or for a command that the sandbox blocks within
// about 150 ms. Only the model gets the result, so it must be read from the transcript.
// Call it after the process has exited.
func (s *stream) emitUnreportedCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.rollout.unreportedCalls() {
		s.reportIfBlocked(notification{}, call.Event)
		if !call.repeated { // emitted now, it would look like the latest attempt
			s.watcher.Emit(call.Event)
		}
	}
}

// reportIfBlocked emits a refusal for a command or an edit that Codex or its sandbox
// blocked, unless the turn has one for that call. A slower command that the sandbox blocks
// is an ordinary failure to Codex, so only the output can tell.
func (s *stream) reportIfBlocked(n notification, e event.Event) {
	blockedBySandbox := s.sandboxed && e.Outcome == event.Failed && containsAnyFold(e.Output,
		"read-only file system", "operation not permitted", "permission denied", "sandboxdenied", "failed in sandbox", "sandbox(denied")
	if e.Outcome != event.NotRun && !blockedBySandbox || s.refused[keyOf(e)] {
		return
	}
	s.refused[keyOf(e)] = true
	request := event.Request{Kind: event.RunCommand, Text: e.Text, Detail: e.Output}
	if e.Kind == event.Edit {
		request = event.Request{Kind: event.EditFile, Text: e.Path}
	}
	s.emit(n, event.Event{Kind: event.Permission, Request: &request, Outcome: event.NotRun})
}
