package bench

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/plumbing/home"
	"handoff/internal/store"
)

// scriptedRig returns a rig with one backend, which runs its prompt as a script.
func scriptedRig(b *testing.B) *rig.Rig {
	r := rig.New(b, nil).Handoff()
	r.Config("backends:\n  agent: {type: scripted}\n")
	return r
}

func homeOf(r *rig.Rig) home.Dir { return home.Dir(filepath.Join(r.Home, ".handoff")) }

func openStore(b *testing.B, r *rig.Rig) *store.Store {
	st, err := store.Open(homeOf(r))
	if err != nil {
		b.Fatal(err)
	}
	return st
}

// fillHistory adds n finished runs to a scripted rig's new home. One is really run, and
// the others are copies of it.
func fillHistory(b *testing.B, r *rig.Rig, n int) {
	r.Run("handoff", "run", "--text", "say The parser now accepts trailing commas.")
	db, err := sql.Open("sqlite", homeOf(r).Database()+"?_pragma=busy_timeout(60000)")
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(`
		WITH RECURSIVE copy(i, name) AS (SELECT 2, 'hd-0101-2' UNION ALL SELECT i + 1, 'hd-0101-' || (i + 1) FROM copy WHERE i < ?)
		INSERT INTO runs SELECT i, name, i, name, parent, i, backend, name, origin, cwd, status, busy, started_ms, ended_ms,
			json_set(run, '$.id', name, '$.task', name), state, beside FROM copy, runs WHERE n = 1;
		INSERT INTO texts SELECT runs.n, prompt, result FROM runs, texts WHERE runs.n > 1 AND texts.n = 1`, n)
	if err != nil {
		b.Fatal(err)
	}
}

// eachHistory measures an interface on an empty history and on a long one with a
// longRun, at the usual size and at ten times that.
func eachHistory(b *testing.B, measure func(b *testing.B, empty, long *rig.Rig, id string, say func(string))) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprintf("%druns-%dMB", scale*100_000, scale*50), func(b *testing.B) {
			empty, long := scriptedRig(b), scriptedRig(b)
			empty.Run("handoff", "list")
			fillHistory(b, long, scale*100_000)
			id, say := longRun(b, long, scale*50)
			measure(b, empty, long, id, say)
		})
	}
}

// longRun starts a run with the given megabytes of events. It returns the run's id and
// a function that appends a message.
func longRun(b *testing.B, r *rig.Rig, megabytes int) (id string, say func(string)) {
	r.Run("handoff", "run", "--detach", "--text", "run sleep 3600")
	id = r.Show().ID
	path := homeOf(r).Events(id)
	rig.Eventually(b, "the command", func() bool { return strings.Contains(r.Read(path), `"command"`) })
	events, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	write := func(text string, times int) {
		if _, err := events.WriteString(strings.Repeat(`{"kind":"message","text":"`+text+`"}`+"\n", times)); err != nil {
			b.Fatal(err)
		}
	}
	for range megabytes {
		write("The parser now accepts **trailing commas**, and `go test ./...` passes.", 10_000) // 100 bytes a line
	}
	cancel := exec.Command(filepath.Join(r.Bin, "handoff"), "cancel", id) // not r.Command, which is cancelled before cleanups run
	cancel.Env = r.Environ()
	b.Cleanup(func() {
		if err := errors.Join(events.Truncate(0), events.Close(), cancel.Run()); err != nil {
			b.Error(err)
		}
	})
	return id, func(text string) { write(text, 1) }
}

// medians times two functions, and returns the median time of each. It alternates
// between them, so that noise affects both equally.
func medians(rounds int, first, second func()) (a, b time.Duration) {
	var times [2][]time.Duration
	for range rounds {
		for i, do := range []func(){first, second} {
			start := time.Now()
			do()
			times[i] = append(times[i], time.Since(start))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkList compares `list` on a long history with `list` on 10 runs.
func BenchmarkList(b *testing.B) {
	for _, runs := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			short, long := scriptedRig(b), scriptedRig(b)
			fillHistory(b, short, 10)
			fillHistory(b, long, runs)
			for b.Loop() {
				base, took := medians(41, func() { short.Run("handoff", "list") }, func() { long.Run("handoff", "list") })
				b.ReportMetric(milliseconds(took), "ms")
				b.ReportMetric(float64(took)/float64(base), "×10runs")
			}
		})
	}
}
