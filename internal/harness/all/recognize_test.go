package all

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/harnesstest"
)

// fixtureHarness returns the harness that a fixture belongs to, or "" if it is not a
// transcript.
func fixtureHarness(path string) string {
	folder, name := filepath.Base(filepath.Dir(filepath.Dir(path))), filepath.Base(path)
	switch {
	case folder == "pi" && strings.HasPrefix(name, "omp"):
		return "omp"
	case folder == "acp", folder == "claude", strings.HasPrefix(name, "db-rows"): // live streams, and rows
		return ""
	}
	return folder
}

func TestExactlyOneReaderRecognizesEachTranscript(t *testing.T) {
	owners := map[string]string{}
	for _, path := range harness.Glob("..", "*/testdata/*.json*") {
		owners[path] = fixtureHarness(path)
	}
	const stamp = `"timestamp":"2026-01-02T03:04:05Z"`
	for content, owner := range map[string]string{
		`{"type":"user","uuid":"1","sessionId":"s",` + stamp + `,"message":{"content":"a"}}`: "claude",
		`{"type":"session_meta",` + stamp + `,"payload":{"id":"s"}}`:                         "codex",
		`{"sessionId":"s","projectHash":"h","messages":[]}`:                                  "gemini",
		`{"info":{"id":"1"},"messages":[{"role":"user","content":"a"}]}`:                     "",
		`{"params":{"sessionId":"s","update":{"sessionUpdate":"plan"}}}`:                     "",
		"User: fix {this}\n": "",
		"":                   "",
	} {
		owners[harnesstest.WriteFile(t, t.TempDir(), "file.jsonl", content)] = owner
	}
	owners[t.TempDir()] = ""

	covered := map[string]bool{}
	for path, owner := range owners {
		var recognizedBy []string
		for _, h := range Harnesses() {
			if h.Transcripts == nil {
				continue
			}
			if s, ok := h.Transcripts.Recognize(path); ok {
				recognizedBy, covered[h.Type] = append(recognizedBy, s.Harness), true
				if slices.ContainsFunc(harnesstest.Read(t, h.Transcripts, path).Events, func(e event.Event) bool { return e.Time.IsZero() }) {
					t.Errorf("%s has an event with no time", path)
				}
			}
		}
		if strings.Join(recognizedBy, ",") != owner {
			t.Errorf("%s is claimed by %q, want %q", path, recognizedBy, owner)
		}
	}
	for _, h := range Harnesses() {
		if h.Transcripts != nil && !covered[h.Type] {
			t.Errorf("no transcript of %s was tried", h.Type)
		}
	}
}
