package bench

import (
	"os"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// BenchmarkTerminalInterface compares the first paint of a run with 50 MB of
// events, among 100,000 runs, with that of an empty history. It also reports how
// long a new event takes to show. Both include asking tmux for the screen.
func BenchmarkTerminalInterface(b *testing.B) {
	empty, long := scriptedRig(b), scriptedRig(b)
	empty.Run("handoff", "list")
	fillHistory(b, long, 100_000)
	long.Run("handoff", "run", "--detach", "--text", "chatter 520000\nsay the end so far\nrun sleep 600")
	id := long.Show().ID
	defer long.Run("handoff", "cancel", id)
	paint := func(r *rig.Rig, command, shown string) func() {
		return func() {
			pane := r.Pane(80, 24, "handoff", command)
			pane.Await(shown)
			pane.Press("q")
		}
	}
	paint(long, "tail", "$ sleep 600")()
	events, err := os.OpenFile(homeOf(long).Events(id), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer events.Close()

	for b.Loop() {
		base, table := medians(11, paint(empty, "list", "No runs yet"), paint(long, "list", id))
		again, detail := medians(11, paint(empty, "list", "No runs yet"), paint(long, "tail", "the end so far"))
		b.ReportMetric(max(float64(table)/float64(base), float64(detail)/float64(again)), "×empty")

		pane, word, slowest := long.Pane(80, 24, "handoff", "tail"), "", time.Duration(0)
		pane.Await("the end so far")
		for range 10 {
			word += "x"
			start := time.Now()
			if _, err := events.WriteString(`{"kind":"message","text":"new ` + word + `."}` + "\n"); err != nil {
				b.Fatal(err)
			}
			pane.Await("new " + word + ".")
			slowest = max(slowest, time.Since(start))
		}
		b.ReportMetric(milliseconds(slowest), "ms/new")
	}
}
