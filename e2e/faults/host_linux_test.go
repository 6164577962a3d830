package faults

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

// TestAHostsRunsAreCopiedOnceThroughKills kills the watcher or the connection at random moments
// of jobs that each take two attempts on a host.
func TestAHostsRunsAreCopiedOnceThroughKills(t *testing.T) {
	t.Parallel()
	const jobs, killsPerJob = 4, 6
	laptop, server, random := newTestEnv(t), newTestEnv(t), rand.New(rand.NewPCG(*seed, 0))
	laptop.Config(fmt.Sprintf("hosts:\n  dev: {command: [env, HOME=%s]}\n", server.Home))
	script := strings.Repeat("chatter 40\nrun sleep 0.1\n", 4) + "run echo step >> steps.txt"
	for range jobs {
		laptop.Run("handoff", "run", "--host", "dev", "--detach", "--check", "test $(wc -l < steps.txt) = 2", "--attempts", "2", "--text", script)
		id := laptop.Show().Task
		for range killsPerJob {
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
			victims := [][]proc.ID{laptop.processes("supervise"), server.processes("serve")}[random.IntN(2)]
			for _, p := range victims {
				_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may have ended
			}
			laptop.Run("handoff", "list")
		}
		laptop.Run("handoff", "wait", id)
		if steps := laptop.Read(filepath.Join(laptop.Show(id).Worktree, "steps.txt")); steps != "step\nstep\n" {
			t.Fatalf("%s came back with %q", id, steps)
		}
	}

	ours := laptop.runs()
	theirs := slices.DeleteFunc(server.runs(), func(r store.Run) bool { return r.ID == r.Task }) // the imports
	if len(ours) != 2*jobs || len(theirs) != 2*jobs {
		t.Fatalf("there are %d runs here and %d there", len(ours), len(theirs))
	}
	times := regexp.MustCompile(`"time":"[^"]*"`)
	steps := regexp.MustCompile(`(?m) (message \d+ of \d+|\$ .*)$`)
	for i, r := range ours {
		// Each machine writes the first prompt itself.
		here, there := times.FindAllString(laptop.Read(laptop.state().Events(r.ID)), -1), times.FindAllString(server.Read(server.state().Events(r.HostRun)), -1)
		if r.HostRun != theirs[i].ID || r.Status != theirs[i].Status || len(here) < 160 || !slices.Equal(here[1:], there[1:]) {
			t.Errorf("%s is %s with %d events, and %s is %s with %d", r.ID, r.Status, len(here), theirs[i].ID, theirs[i].Status, len(there))
		}
		here, there = steps.FindAllString(laptop.Read(laptop.state().Progress(r.ID)), -1), steps.FindAllString(server.Read(server.state().Progress(r.HostRun)), -1)
		if r.Lead == "" && (len(here) < 320 || !slices.Equal(here, there)) {
			t.Errorf("the progress of %s has %d steps, and that on the host %d", r.ID, len(here), len(there))
		}
	}
}
