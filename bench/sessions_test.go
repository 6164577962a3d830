package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"handoff/e2e/rig"
)

// BenchmarkSessions lists transcripts of a quarter of a megabyte each, half of
// them Claude Code's and half Codex's, and reports the share of their bytes that
// was read.
func BenchmarkSessions(b *testing.B) {
	for _, count := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			r, stored := rig.New(b, nil).Handoff(), 0
			for format, prefix := range []string{"/.claude/projects/-work-shop/", "/.codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-"} {
				var session strings.Builder
				generateSession(rand.New(rand.NewPCG(1, 1)), newTranscriptWriter(format, &session), 10)
				for n := range count / 2 {
					id := fmt.Sprintf("%s%d%05d", sessionID[:30], format, n)
					r.Write(r.Home+prefix+id+".jsonl", strings.Replace(session.String(), sessionID, id, 1))
					stored += session.Len()
				}
			}
			for b.Loop() {
				// A process's count of bytes read includes the children that it has waited for.
				out := r.Run("sh", "-c", "handoff sessions --all --json; cat /proc/$$/io")
				if listed := strings.Count(out, `"harness"`); listed != count {
					b.Fatalf("listed %d sessions", listed)
				}
				b.ReportMetric(100*number(`rchar: (\d+)`, out)/float64(stored), "%read")
			}
			b.ReportMetric(float64(stored)/1e6, "MB-stored")
		})
	}
}
