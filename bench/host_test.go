package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// BenchmarkHost compares a whole run on a host, over a real sshd on loopback, with the same run
// in a local worktree. The host has had the repository before, and each run has a small new change.
// The repository has 200 MB. Either a tenth of that is checked out, or all of it.
func BenchmarkHost(b *testing.B) {
	for _, files := range []int{200, 2000} {
		b.Run(fmt.Sprintf("%dMB-checked-out", files/10), func(b *testing.B) { measureHost(b, files) })
	}
}

func measureHost(b *testing.B, files int) {
	const versions, fileSize, rounds = 2000, 100_000, 31
	laptop, server := scriptedRig(b), scriptedRig(b)
	laptop.AddHost("dev", server)
	random, content := rand.NewChaCha8([32]byte{}), make([]byte, fileSize)
	for range versions / files {
		for i := range files {
			_, _ = random.Read(content)
			laptop.Write(fmt.Sprintf("data/%d/%d.bin", i%50, i), string(content))
		}
		laptop.Run("git", "add", ".")
		laptop.Run("git", "commit", "-q", "-m", "Write the data")
	}
	laptop.Run("git", "gc", "-q")
	_, first := timeAlone(laptop, func() { laptop.Run("handoff", "run", "--host", "dev", "--text", "say Ready.") })

	runs := 1
	for b.Loop() {
		var bare, local, remote []time.Duration
		measure := func(times *[]time.Duration, args ...string) {
			laptop.Write("README.md", laptop.Read("README.md")+"A small change.\n")
			// What follows a large checkout depends on where in a second it ends.
			time.Sleep(time.Duration(random.Uint64() % uint64(time.Second)))
			_, took := timeAlone(laptop, func() { laptop.Run(args[0], args[1:]...) })
			*times = append(*times, took)
			if args[0] == "handoff" {
				runs++
				laptop.Run("handoff", "discard", fmt.Sprint(runs))
				awaitEmptyTrash(b, laptop)
				awaitEmptyTrash(b, server)
			}
		}
		for range rounds {
			measure(&bare, "ssh", "dev", "true")
			measure(&local, "handoff", "run", "--worktree", "--text", "write new.txt work")
			measure(&remote, "handoff", "run", "--host", "dev", "--text", "write new.txt work")
		}
		b.Logf("ssh: %v\nlocal: %v\nhost: %v", bare, local, remote)
		b.ReportMetric(milliseconds(first), "ms/first")
		b.ReportMetric(milliseconds(median(bare)), "ms/ssh")
		b.ReportMetric(milliseconds(median(local)), "ms/local")
		b.ReportMetric(milliseconds(median(remote)), "ms/host")
		b.ReportMetric(float64(median(remote)-median(local))/float64(median(bare)), "×ssh/added")
		b.ReportMetric(float64(bytesSent(b, laptop))/1000, "kB/sent")
	}
}

// bytesSent returns all that one more run writes to its connection.
func bytesSent(b *testing.B, r *rig.Rig) int64 {
	sent := filepath.Join(r.Home, "sent")
	r.Config(r.Read(filepath.Join(r.Home, ".handoff", "config.yaml")) + fmt.Sprintf("  counted: {command: [sh, -c, 'tee %s | ssh dev \"$@\"', sh]}\n", sent))
	r.Write("README.md", r.Read("README.md")+"One more.\n")
	r.Run("handoff", "run", "--host", "counted", "--text", "write new.txt work")
	info, err := os.Stat(sent)
	if err != nil {
		b.Fatal(err)
	}
	return info.Size()
}
