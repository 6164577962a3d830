package all

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// FuzzTranscript passes a file to every reader, as handoff does with a SOURCE argument.
func FuzzTranscript(f *testing.F) {
	for _, path := range harness.Glob("..", "*/testdata/*.json*") {
		if data, err := os.ReadFile(path); err == nil && fixtureHarness(path) != "" {
			f.Add(data)
		}
	}
	path := filepath.Join(f.TempDir(), "session.jsonl")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, h := range Harnesses() {
			if h.Transcripts == nil {
				continue
			}
			if session, ok := h.Transcripts.Recognize(path); ok {
				_, _ = h.Transcripts.Read(t.Context(), &session, func(e event.Event) { // a damaged file may be refused
					if e.Partial || e.Kind == "" || e.Kind == event.Prompt && e.Text == "" {
						t.Errorf("%s gave %+v", h.Type, e)
					}
				})
			}
		}
	})
}
