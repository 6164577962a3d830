package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"handoff/e2e/rig"
)

// BenchmarkBrief compares `handoff brief` of a large transcript with jq's time
// for naming each record's type, and reports its peak memory.
func BenchmarkBrief(b *testing.B) {
	for format, name := range []string{"claude", "codex"} {
		for _, size := range []int64{100, 1000} {
			rounds := map[int64]int{100: 21, 1000: 5}[size]
			b.Run(fmt.Sprintf("%s/%dMB", name, size), func(b *testing.B) {
				r := rig.New(b, nil).Handoff()
				path := r.Path("../" + sessionID + ".jsonl")
				writeTranscript(b, path, format, size*1e6)
				replaceWithCopy(r, "handoff")
				r.Run("sync") // or writing it to disk would take a core from the measured command
				for b.Loop() {
					base, took := medians(rounds, func() { r.Run("jq", "-c", ".type", path) }, func() { r.Run("handoff", "brief", path) })
					b.ReportMetric(milliseconds(took), "ms")
					b.ReportMetric(float64(took)/float64(base), "×jq")
				}
				cmd := r.Command("handoff", "brief", path)
				if err := cmd.Start(); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(peakMemory(r, cmd.Process.Pid), "MB")
				if err := cmd.Wait(); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

func writeTranscript(b *testing.B, path string, format int, size int64) {
	f, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(f)
	rng, w := rand.New(rand.NewPCG(1, 1)), newTranscriptWriter(format, out)
	for written := int64(0); written < size && err == nil; {
		generateSession(rng, w, 50)
		written, err = f.Seek(0, io.SeekCurrent)
	}
	if err := errors.Join(err, out.Flush(), f.Close()); err != nil {
		b.Fatal(err)
	}
}
