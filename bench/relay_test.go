package bench

import (
	"testing"

	"handoff/e2e/rig"
	"handoff/e2e/wire"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// BenchmarkRelay compares a plain Codex turn through `handoff serve codex` with one
// sent directly to `codex app-server`. The model answers at once, so nothing hides the
// relay's cost. The relay's own CPU time is a more stable bound on that cost than the
// difference between the two medians.
func BenchmarkRelay(b *testing.B) {
	const rounds = 101
	r := rig.New(b, nil).WithAgents()
	connect := func(name string, args ...string) (*wire.Client, func()) {
		c := wire.Start(b, r.Command(name, args...), nil)
		c.Call("initialize", wire.Object{"clientInfo": wire.Object{"name": "bench", "version": "1"}})
		thread := c.Call("thread/start", wire.Object{}).Text("result.thread.id")
		return c, func() {
			c.Call("turn/start", wire.Object{"threadId": thread, "input": []wire.Object{{"type": "text", "text": "hello"}}})
			if end := c.Await(`"turn/completed"`); end.Text("params.turn.status") != "completed" {
				b.Fatal(end.Line)
			}
		}
	}
	_, direct := connect("codex", "app-server")
	server, relayed := connect("handoff", "serve", "codex")
	relay := []*store.Run{{State: store.State{Supervisor: proc.Identify(server.Cmd.Process.Pid)}}}
	for b.Loop() {
		before := cpuTime(r, relay)
		base, took := medians(rounds, direct, relayed)
		b.ReportMetric(milliseconds(took), "ms")
		b.ReportMetric(float64(took)/float64(base), "×codex")
		b.ReportMetric(100*float64(cpuTime(r, relay)-before)/rounds/float64(base), "%CPU/turn")
	}
}
