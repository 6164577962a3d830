package bench

import (
	"testing"

	"handoff/e2e/rig"
	"handoff/e2e/wire"
)

// BenchmarkRelay compares a plain Codex turn through `handoff serve codex` with one
// straight from `codex app-server`. The model answers at once, so nothing hides the cost.
func BenchmarkRelay(b *testing.B) {
	turns := func(name string, args ...string) func() {
		c := wire.Start(b, rig.New(b, nil).Both().Command(name, args...), nil)
		c.Call("initialize", wire.Object{"clientInfo": wire.Object{"name": "bench", "version": "1"}})
		thread := c.Call("thread/start", wire.Object{}).Text("result.thread.id")
		return func() {
			c.Call("turn/start", wire.Object{"threadId": thread, "input": []wire.Object{{"type": "text", "text": "hello"}}})
			if end := c.Await(`"turn/completed"`); end.Text("params.turn.status") != "completed" {
				b.Fatal(end.Line)
			}
		}
	}
	direct, relayed := turns("codex", "app-server"), turns("handoff", "serve", "codex")
	for b.Loop() {
		base, took := medians(201, direct, relayed)
		b.ReportMetric(milliseconds(took), "ms")
		b.ReportMetric(float64(took)/float64(base), "×codex")
	}
}
