package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

// BenchmarkOneReply compares a run of one reply with calling `claude -p` directly.
func BenchmarkOneReply(b *testing.B) {
	r := rig.New(b, nil).WithAgents()
	replaceWithCopy(r, "handoff")
	for b.Loop() {
		direct, took := medians(41,
			func() { r.Run("claude", "--model", "sonnet", "-p", "hello") },
			func() { r.Run("handoff", "run", "--text", "hello") })
		b.ReportMetric(milliseconds(took), "ms")
		b.ReportMetric(float64(took)/float64(direct), "×claude")
	}
}

// BenchmarkSupervisorMemory reports the supervisor's peak memory, from the first
// event to the result file.
func BenchmarkSupervisorMemory(b *testing.B) {
	for _, events := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			r := scriptedRig(b)
			for b.Loop() {
				r.Run("handoff", "run", "--detach", "--text", fmt.Sprintf("run echo $PPID > pid\nchatter %d", events))
				rig.Eventually(b, "the supervisor's id", func() bool { return strings.HasSuffix(r.Read("pid"), "\n") })
				b.ReportMetric(peakMemory(r, int(number(`(\d+)`, r.Read("pid")))), "MB")
			}
		})
	}
}

// peakMemory waits for a process to end, and returns its peak memory in MB.
func peakMemory(r *rig.Rig, pid int) (peak float64) {
	for {
		kB := number(`VmHWM:\s+(\d+)`, r.Read(fmt.Sprintf("/proc/%d/status", pid)))
		if kB == 0 {
			return peak
		}
		peak = kB * 1024 / 1e6
		time.Sleep(5 * time.Millisecond)
	}
}

func number(pattern, s string) float64 {
	match := append(regexp.MustCompile(pattern).FindStringSubmatch(s), "0", "0")
	n, _ := strconv.ParseFloat(match[1], 64)
	return n
}

// BenchmarkFailover measures from the moment when the real Claude Code is sent a usage
// limit. It reports the time until the real Codex starts, and until its first request.
func BenchmarkFailover(b *testing.B) {
	for b.Loop() {
		r := rig.New(b, nil).WithAgents()
		r.Config(strings.Replace(r.Read(homeOf(r).Config()), "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", 1))
		moments := make(chan time.Time, 100)
		r.Model.SetScript(func(request model.Request) model.Reply {
			moments <- time.Now()
			if request.Credential == rig.ClaudeKey {
				return model.Reply{Limit: time.Now().Add(time.Hour)}
			}
			return model.Reply{}
		})
		r.Run("handoff", "run", "--fallback", "codex", "--text", "hello")
		limit, last := <-moments, time.Time{}
		for len(moments) > 0 {
			last = <-moments
		}
		st := openStore(b, r)
		next, err := st.Find("2")
		st.Close()
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(milliseconds(next.State.Began.Sub(limit)), "ms/start")
		b.ReportMetric(milliseconds(last.Sub(limit)), "ms/request")
	}
}

// BenchmarkQueue queues runs behind max_parallel: 4, reports the share of one CPU that
// each uses while it waits, and then lets them all finish.
func BenchmarkQueue(b *testing.B) {
	for _, runs := range []int{200, 2000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) { queue(b, runs) })
	}
}

func queue(b *testing.B, runs int) {
	const idle = 10 * time.Second
	for b.Loop() {
		r := scriptedRig(b)
		r.Config("backends:\n  agent: {type: scripted, max_parallel: 4}\n")
		r.Run("mkfifo", "gate")
		r.Run("handoff", "run", "--text", "say The history exists now.")
		var ids []string
		for i := range runs {
			r.Run("handoff", "run", "--detach", "--text", fmt.Sprintf("run test -e open || : < gate; echo %d >> done", i))
			ids = append(ids, strconv.Itoa(i+2))
		}
		st := openStore(b, r)
		queued, _ := st.List(store.Filter{Status: store.Queued})
		st.Close()
		before := cpuTime(r, queued)
		time.Sleep(idle)
		b.ReportMetric(100*float64(cpuTime(r, queued)-before)/float64(idle)/float64(len(queued)), "%CPU/waiting")
		b.ReportMetric(number(`Pss:\s+(\d+)`, r.Read(fmt.Sprintf("/proc/%d/smaps_rollup", queued[0].State.Supervisor.PID)))*1024/1e6, "MB/waiting")

		start := time.Now()
		r.Run("sh", "-c", "touch open; : > gate")
		var ended []store.Run
		if err := json.Unmarshal([]byte(r.Run("handoff", append([]string{"wait", "--json"}, ids...)...)), &ended); err != nil {
			b.Fatal(err)
		}
		if done := strings.Fields(r.Read("done")); len(queued) != runs-4 || len(ended) != runs || len(done) != runs {
			b.Fatalf("of %d runs, %d were queued, %d ended and %d did their work", runs, len(queued), len(ended), len(done))
		}
		b.ReportMetric(time.Since(start).Seconds(), "s/drain")
	}
}

// cpuTime returns the total CPU time of all threads of the runs' supervisors.
func cpuTime(r *rig.Rig, runs []*store.Run) (total time.Duration) {
	for _, run := range runs {
		dir := fmt.Sprintf("/proc/%d/task/", run.State.Supervisor.PID)
		threads, _ := os.ReadDir(dir)
		for _, thread := range threads {
			total += time.Duration(number(`^(\d+)`, r.Read(dir+thread.Name()+"/schedstat")))
		}
	}
	return total
}
