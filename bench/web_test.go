package bench

import (
	"fmt"
	"testing"
	"time"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
)

// BenchmarkWebPage compares the time from `handoff web` to the first paint in
// Chromium, of the list and of a task with 50 MB of events among 100,000 runs, with
// that of an empty history. It also reports the longest that a new event takes to
// be painted, and the server's peak memory.
func BenchmarkWebPage(b *testing.B) {
	eachHistory(b, func(b *testing.B, empty, long *rig.Rig, id string, say func(string)) {
		page := browser.New(b, empty)
		paint := func(r *rig.Rig, place, shown string) func() {
			return func() {
				server := browser.Serve(b, r)
				defer server.Stop()
				page.Open(server.Link + place)
				page.Eval(awaitPaint(shown))
			}
		}
		nothing := paint(empty, "", "Your tasks will be listed here")
		say("the end so far")

		for b.Loop() {
			base, list := medians(11, nothing, paint(long, "", "Show older tasks"))
			again, task := medians(11, nothing, paint(long, "#/task/"+id, "the end so far"))
			b.ReportMetric(milliseconds(task), "ms")
			b.ReportMetric(max(float64(list)/float64(base), float64(task)/float64(again)), "×empty")

			server, slowest := browser.Serve(b, long), time.Duration(0)
			page.Open(server.Link + "#/task/" + id)
			page.Eval(awaitPaint("the end so far"))
			for i := range 20 {
				start, words := time.Now(), fmt.Sprintf("news %d of %v", i, b.Elapsed())
				say(words)
				page.Eval(awaitPaint(words))
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(milliseconds(slowest), "ms/new")
			b.ReportMetric(number(`VmHWM:\s+(\d+)`, long.Read(fmt.Sprintf("/proc/%d/status", server.PID)))/1000, "MB")
			server.Stop()
			say("the end so far")
		}
	})
}

// awaitPaint returns JavaScript that waits until the page contains words, and then for
// one more frame.
func awaitPaint(words string) string {
	return fmt.Sprintf(`new Promise((done, fail) => {
		setTimeout(fail, 60000, "it was never shown");
		const look = () => requestAnimationFrame(document.body.innerText.includes(%q) ? done : look);
		look();
	})`, words)
}
