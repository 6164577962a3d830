package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/store"
)

// BenchmarkDependentStart measures the time from the end of a task to the start of the
// agent that waited for it. It includes making a worktree of one file.
func BenchmarkDependentStart(b *testing.B) {
	for b.Loop() {
		r := scriptedRig(b)
		const tasks = 11
		r.Run("handoff", "run", "--land", "--detach", "--text", "run until test -e $HOME/gate; do sleep 0.05; done")
		for i := 1; i < tasks; i++ {
			r.Run("handoff", "run", "--after", fmt.Sprint(i), "--land="+fmt.Sprint(i%2 == 0), "--detach", "--text", fmt.Sprintf("write %d.txt x", i))
		}
		r.Write(filepath.Join(r.Home, "gate"), "")
		r.Run("handoff", "wait", fmt.Sprint(tasks))
		st := openStore(b, r)
		runs, err := st.List(store.Filter{})
		st.Close()
		if err != nil {
			b.Fatal(err)
		}
		var delays []time.Duration
		for i := range tasks - 1 {
			delays = append(delays, runs[i].State.Began.Sub(*runs[i+1].EndedAt))
		}
		slices.Sort(delays)
		b.ReportMetric(milliseconds(delays[len(delays)/2]), "ms/median")
		b.ReportMetric(milliseconds(slices.Max(delays)), "ms/longest")
	}
}

// BenchmarkStatus compares `status` with `list`, for open worktree tasks in a long history.
// The first call asks git about every task, as the first after a branch has moved does.
func BenchmarkStatus(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dopen-%druns", 50*scale, 100_000*scale), func(b *testing.B) {
			r := scriptedRig(b)
			fillHistory(b, r, 100_000*scale)
			for i := range 50 * scale {
				r.Run("handoff", "run", "--worktree", "--text", fmt.Sprintf("write %d.txt x", i))
			}
			start := time.Now()
			if rows := strings.Count(r.Run("handoff", "status"), " ready "); rows != 50*scale {
				b.Fatalf("%d tasks are ready", rows)
			}
			first := time.Since(start)
			for b.Loop() {
				list, status := medians(41, func() { r.Run("handoff", "list") }, func() { r.Run("handoff", "status") })
				b.ReportMetric(milliseconds(status), "ms")
				b.ReportMetric(float64(status)/float64(list), "×list")
				b.ReportMetric(milliseconds(first), "ms/first")
			}
		})
	}
}
