package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/harness"
	"handoff/internal/harness/claude"
	"handoff/internal/harness/codex"
)

// BenchmarkSessions2000 lists 2,000 transcripts of a quarter of a megabyte each.
func BenchmarkSessions2000(b *testing.B) {
	const count = 2000
	for format, h := range []*harness.Harness{claude.Harness(), codex.Harness()} {
		b.Run(h.Type, func(b *testing.B) {
			var session strings.Builder
			plant(rand.New(rand.NewPCG(1, 1)), newScribe(format, &session), 10)
			home := b.TempDir()
			for n := range count {
				id := fmt.Sprintf("%s%04d", sessionID[:32], n)
				path := filepath.Join(home, []string{".claude/projects/-work-shop/", ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-"}[format]+id+".jsonl")
				content := strings.Replace(session.String(), sessionID, id, 1)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
					b.Fatal(err)
				}
			}
			env := func(name string) string { return map[string]string{"HOME": home}[name] }
			for b.Loop() {
				if sessions, err := h.Transcripts.Sessions(env, projectDir); len(sessions) != count {
					b.Fatalf("listed %d sessions: %v", len(sessions), err)
				}
			}
			b.ReportMetric(float64(count*session.Len())/1e6, "MB-stored")
		})
	}
}
