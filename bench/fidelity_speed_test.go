package bench

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"handoff/internal/brief"
)

// BenchmarkBrief100MB briefs a transcript of 100 MB, and compares the time with
// jq's for naming each record's type. Its memory figure is all that the process
// ever took from the system, so run it alone.
func BenchmarkBrief100MB(b *testing.B) {
	for format, name := range []string{"claude", "codex"} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), sessionID+".jsonl")
			f, err := os.Create(path)
			if err != nil {
				b.Fatal(err)
			}
			out := bufio.NewWriter(f)
			rng, w := rand.New(rand.NewPCG(1, 1)), newScribe(format, out)
			for size := int64(0); size < 100e6 && err == nil; {
				plant(rng, w, 50)
				size, err = f.Seek(0, 1)
			}
			if err := errors.Join(err, out.Flush(), f.Close()); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				briefOf(b, checkpointOf(b, path), brief.DefaultBudget)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
			start := time.Now()
			if exec.Command("jq", "-c", ".type", path).Run() == nil {
				b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/time.Since(start).Seconds(), "×jq")
			}
		})
	}
}
