package all

import (
	"cmp"
	"path/filepath"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// outputs is a harness.Sink that keeps the output tokens of each response.
type outputs map[string]int64

func (outputs) Mark(harness.Bookmark) {}

func (o outputs) Emit(e event.Event) {
	if e.Kind == event.Usage && e.Basis.Model != "" {
		id := cmp.Or(e.ID, e.Time.String())
		o[id] = max(o[id], e.Usage.Output)
	}
}

func TestScanEmitsEachResponse(t *testing.T) {
	for file, want := range map[string]int64{
		"copilot/testdata/transcript.jsonl": 45, "grok/testdata/transcript.jsonl": 80, "qwen/testdata/transcript.jsonl": 80,
		"dsh/testdata/transcript-web.jsonl": 70, "gemini/testdata/transcript.jsonl": 60, "pi/testdata/transcript-1.10.jsonl": 45,
	} {
		got, total := outputs{}, int64(0)
		reader := Lookup(filepath.Dir(filepath.Dir(file))).Transcripts
		found, err := reader.Scan(t.Context(), harness.Transcript{Path: filepath.Join("..", file)}, harness.Bookmark{}, got)
		for _, tokens := range got {
			total += tokens
		}
		if err != nil || found.ID == "" || found.Hidden || total != want {
			t.Errorf("%s: %d output tokens, want %d: %+v, %v", file, total, want, found, err)
		}
	}
}
