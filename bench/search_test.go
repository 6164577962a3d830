package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// BenchmarkSearch compares the first build of the index with jq's time for naming each
// record's type, and a search with ripgrep's. It reports each ratio by the clock and by
// CPU time, the index's size, and the peak memory. A real history's sessions have 1.2 MB
// on average.
func BenchmarkSearch(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("ripgrep is not installed")
	}
	c := newCorpus()
	for _, size := range []struct {
		name        string
		bytes, mean int
	}{{"400MB", 400e6, 1.2e6}, {"400MB-small-sessions", 400e6, 200e3}, {"4GB", 4e9, 1.2e6}} {
		b.Run(size.name, func(b *testing.B) {
			r := rig.New(b, nil).Handoff()
			count, stored := c.write(b, r.Home, size.bytes, size.mean)
			for b.Loop() {
				measureBuild(b, r, stored)
				measureSearch(b, r, count)
			}
			b.ReportMetric(float64(stored)/1e6, "MB-stored")
		})
	}
}

func measureBuild(b *testing.B, r *rig.Rig, stored int64) {
	index := homeOf(r).SearchIndex()
	if err := os.RemoveAll(filepath.Dir(index)); err != nil {
		b.Fatal(err)
	}
	jq := measure(b, r, false, "sh", "-c", `find "$HOME" -name '*.jsonl' -exec jq -c .type {} + > /dev/null`)
	build := measure(b, r, true, "handoff", "search", needle)
	build.report(b, "build", jq, "jq")
	b.ReportMetric(build.megabytes, "MB/build")
	info, err := os.Stat(index)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(100*float64(info.Size())/float64(stored), "%index")
}

func measureSearch(b *testing.B, r *rig.Rig, sessions int) {
	if found := strings.Count(r.Run("handoff", "search", "--json", "--limit", "0", needle), `"session_id"`); found != (sessions+49)/50 {
		b.Fatalf("found %d of %d sessions", found, sessions)
	}
	var greps, searches, common []cost
	commonWord := newCorpus().words[150]
	for range 9 {
		greps = append(greps, measure(b, r, false, "rg", "-il", needle, r.Home+"/.claude", r.Home+"/.codex"))
		searches = append(searches, measure(b, r, false, "handoff", "search", needle))
		common = append(common, measure(b, r, false, "handoff", "search", commonWord))
	}
	medianCost(searches).report(b, "search", medianCost(greps), "rg")
	medianCost(common).report(b, "common-word", medianCost(greps), "rg")
	b.ReportMetric(measure(b, r, true, "handoff", "search", commonWord).megabytes, "MB/search")
	usage := measure(b, r, true, "handoff", "usage", "--sessions")
	b.ReportMetric(milliseconds(usage.cpu), "cpu-ms/usage")
	b.ReportMetric(usage.megabytes, "MB/usage")
}

// A cost is what a command took.
type cost struct {
	clock, cpu time.Duration
	megabytes  float64
}

// measure runs a command. Watching its memory makes the clock up to 5 ms late.
func measure(b *testing.B, r *rig.Rig, watchMemory bool, name string, args ...string) (c cost) {
	cmd, start := r.Command(name, args...), time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	if watchMemory {
		c.megabytes = peakMemory(r, cmd.Process.Pid)
	}
	if err := cmd.Wait(); err != nil {
		b.Fatal(name, args, err)
	}
	c.clock, c.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	return c
}

func medianCost(costs []cost) cost {
	var clocks, cpus []time.Duration
	for _, c := range costs {
		clocks, cpus = append(clocks, c.clock), append(cpus, c.cpu)
	}
	return cost{clock: median(clocks), cpu: median(cpus)}
}

func (c cost) report(b *testing.B, name string, base cost, baseName string) {
	b.ReportMetric(milliseconds(c.clock), "ms/"+name)
	b.ReportMetric(milliseconds(c.cpu), "cpu-ms/"+name)
	b.ReportMetric(float64(c.clock)/float64(base.clock), "×"+baseName+"/"+name)
	b.ReportMetric(float64(c.cpu)/float64(base.cpu), "cpu×"+baseName+"/"+name)
}
