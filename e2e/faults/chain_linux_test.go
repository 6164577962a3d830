package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"handoff/e2e/rig"
)

// TestDependentTasksLandOnceThroughKills dispatches 50 tasks, each after the one before and
// some also after an earlier one. It kills every process at random moments, as a restart
// does, and takes the work up again with `retry --all`, which it may kill too.
func TestDependentTasksLandOnceThroughKills(t *testing.T) {
	t.Parallel()
	const tasks = 50
	env, random := newTestEnv(t), rand.New(rand.NewPCG(*seed, 0))
	gate := filepath.Join(env.Home, "gate")
	var ids, want []string
	for i := range tasks {
		// Running it twice does no harm, but landing it twice or too early shows in the log.
		prompt := fmt.Sprintf("run until test -e %s; do sleep 0.05; done\nrun grep -qx %d log.txt || echo %[2]d >> log.txt\nsay Add number %[2]d to the log", gate, i)
		args := []string{"run", "--backend", "script", "--detach", "--check", "sort -cnu log.txt"}
		if i%4 != 1 { // the others land with the task after them
			args = append(args, "--land")
		}
		if i > 0 {
			args = append(args, "--after", ids[i-1]+","+ids[random.IntN(i)])
		}
		if i == tasks-1 {
			args = append(args, "--land")
		}
		_, id, _ := strings.Cut(env.Run("handoff", append(args, "--text", prompt)...), "RUN_ID=")
		ids, want = append(ids, strings.TrimSpace(id)), append(want, fmt.Sprint(i))
	}
	env.Write(gate, "")

	landed := func() int { return strings.Count(env.Read("log.txt"), "\n") }
	kills := 0
	for landed() < tasks && kills < tasks {
		// The next kill comes a few landings on, at a random point of the task after those.
		goal, start := min(landed()+1+random.IntN(8), tasks), time.Now()
		steps := goal - landed()
		for landed() < goal {
			if len(env.processes("")) == 0 && landed() < goal {
				t.Fatalf("the work stopped after %d tasks:\n%s", landed(), env.Run("handoff", "status"))
			}
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Duration(random.Float64() * float64(time.Since(start)) / float64(steps)))
		env.killEverything()
		kills++
		if random.IntN(3) == 0 {
			retry := env.Command("handoff", "retry", "--all", "--detach")
			must(0, retry.Start())
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			env.killEverything()
			_ = retry.Wait()
		}
		env.Run("handoff", "retry", "--all", "--detach")
	}
	env.Run("handoff", "wait", "--all")

	if got := strings.Fields(env.Read("log.txt")); !slices.Equal(got, want) {
		t.Errorf("after %d kills the log is %v", kills, got)
	}
	// Each commit adds one line, so that none landed twice or was joined with another.
	added := regexp.MustCompile(`(?m)^\+(\d+)$`).FindAllStringSubmatch(env.Run("git", "log", "--reverse", "--patch", "--", "log.txt"), -1)
	if commits := strings.TrimSpace(env.Run("git", "rev-list", "--count", "main")); len(added) != tasks || commits != fmt.Sprint(tasks+1) {
		t.Errorf("%s commits added %d lines:\n%s", commits, len(added), env.Run("git", "log", "--oneline"))
	}
	if left := env.Run("handoff", "status", "--json") + env.Run("git", "status", "--porcelain"); left != "[]\n" {
		t.Errorf("there is still this:\n%s", left)
	}
	t.Logf("%d kills", kills)
}

// killEverything sends SIGKILL to every process of the environment except git, which handoff
// lets finish what must not stop halfway, and waits until all have ended.
func (env testEnv) killEverything() {
	rig.Eventually(env.t, "every process to die", func() bool {
		all := env.processes("")
		for _, p := range all {
			if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", p.PID)); p.Alive() && string(name) != "git\n" {
				_ = syscall.Kill(p.PID, syscall.SIGKILL)
			}
		}
		return len(all) == 0
	})
}
