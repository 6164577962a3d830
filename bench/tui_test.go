package bench

import (
	"fmt"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// BenchmarkTerminalInterface compares the first paint of a run with 50 MB of
// events, among 100,000 runs, with that of an empty history. It also reports how
// long a new event takes to show. Both include asking tmux for the screen.
func BenchmarkTerminalInterface(b *testing.B) {
	eachHistory(b, func(b *testing.B, empty, long *rig.Rig, id string, say func(string)) {
		paint := func(r *rig.Rig, command, shown string) func() {
			return func() {
				pane := r.Pane(80, 24, "handoff", command)
				pane.Await(shown)
				pane.Press("q")
			}
		}
		nothing := paint(empty, "list", "No runs yet")

		for b.Loop() {
			say("the end so far")
			base, table := medians(11, nothing, paint(long, "list", id))
			again, detail := medians(11, nothing, paint(long, "tail", "the end so far"))
			b.ReportMetric(max(float64(table)/float64(base), float64(detail)/float64(again)), "×empty")

			pane, slowest := long.Pane(80, 24, "handoff", "tail"), time.Duration(0)
			pane.Await("the end so far")
			for i := range 20 {
				start, words := time.Now(), fmt.Sprintf("news %d of %v", i, b.Elapsed())
				say(words)
				pane.Await(words)
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(milliseconds(slowest), "ms/new")
		}
	})
}
