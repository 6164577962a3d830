package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoff/e2e/rig"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/proc"
	"handoff/internal/store"
)

var (
	long = flag.Bool("long", false, "make 500 kills, run 200 worktree sequences, and read a transcript of 4 GB")
	seed = flag.Uint64("seed", 1, "choose the moments of the kills, and the first worktree sequence")
)

// A testEnv is a home and a project, with fast fake agents.
type testEnv struct {
	*rig.Rig
	t *testing.T
}

func newTestEnv(t *testing.T) testEnv {
	env := testEnv{rig.New(t, nil).Handoff(), t}
	env.Config(fmt.Sprintf(`backends:
  script: {type: scripted}
  agent: {type: acp, command: [%q, %s]}
  spent: {type: scripted, env: {SCRIPT: "write half.txt half\nfail quota Out of quota."}}
`, must(os.Executable()), agentArg))
	t.Cleanup(func() {
		for _, p := range env.processes("") {
			proc.Stop(p, "", 0)
		}
	})
	return env
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (env testEnv) state() home.Dir { return home.Dir(filepath.Join(env.Home, ".handoff")) }

// processes returns the processes that were started in this environment and have word
// as an argument. An empty word matches all of them.
func (env testEnv) processes(word string) (found []proc.ID) {
	for _, entry := range must(os.ReadDir("/proc")) {
		has := func(file, item string) bool {
			data, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), file))
			return slices.Contains(strings.Split(string(data), "\x00"), item)
		}
		if pid, err := strconv.Atoi(entry.Name()); err == nil && has("environ", "HOME="+env.Home) && has("cmdline", word) {
			found = append(found, proc.Identify(pid))
		}
	}
	return found
}

// expectFailure runs a command that must exit with code 1 or 2, without a panic, and
// print each of the given texts.
func (env testEnv) expectFailure(args []string, says ...string) {
	env.t.Helper()
	cmd := env.Command(args[0], args[1:]...)
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code < 1 || code > 2 || strings.Contains(string(out), "goroutine ") {
		env.t.Errorf("%.200q exited with %d:\n%.2000s", args, code, out)
	}
	for _, want := range says {
		if !strings.Contains(string(out), want) {
			env.t.Errorf("%.200q does not say %q:\n%.2000s", args, want, out)
		}
	}
}

func (env testEnv) runs() (runs []store.Run) {
	must(0, json.Unmarshal([]byte(env.Run("handoff", "list", "--json")), &runs))
	return runs
}

// waitAndVerify waits for all work to end, checks what must be true after any fault,
// and returns the runs, newest first.
func (env testEnv) waitAndVerify() []store.Run {
	env.t.Helper()
	rig.Eventually(env.t, "the supervisors to end", func() bool { return len(env.processes("supervise")) == 0 })
	runs, ids := env.runs(), map[string]bool{}
	rig.Eventually(env.t, "every process to end", func() bool { return len(env.processes("")) == 0 })
	for _, r := range runs {
		if !r.Ended() || ids[r.ID] {
			env.t.Fatalf("%s is stranded or listed twice: %+v", r.ID, r)
		}
		ids[r.ID] = true
		if r.ContinuedBy == "" {
			env.checkResult(r)
		}
		for line := range strings.Lines(env.Read(env.state().Events(r.ID))) {
			if !json.Valid([]byte(line)) && strings.HasSuffix(line, "\n") {
				env.t.Errorf("%s has a damaged event: %s", r.ID, line)
			}
		}
	}
	if jobs := strings.Fields(env.Read(env.Home + "/jobs.log")); len(jobs) != len(slices.Compact(slices.Sorted(slices.Values(jobs)))) {
		env.t.Fatalf("a job was done twice: %q", jobs)
	}
	env.checkStores()
	return runs
}

// checkResult checks that the result file of a dispatch's last run matches the run's
// status.
func (env testEnv) checkResult(r store.Run) {
	env.t.Helper()
	result := env.Read(env.state().Result(r.First()))
	status := store.Success
	switch {
	case strings.HasPrefix(result, "FAILED ("+string(r.ErrorKind)+")") && strings.Contains(result, "\nLog: "):
		status = store.Error
	case strings.HasPrefix(result, "INTERRUPTED"):
		status = store.Interrupted
	}
	if result == "" || status != r.Status || status == store.Success && r.Backend == "agent" && !strings.HasPrefix(result, answer) {
		env.t.Fatalf("%s is %s %s, and its result is %q", r.ID, r.Status, r.ErrorKind, result)
	}
}

func (env testEnv) checkStores() {
	st := must(store.Open(env.state()))
	defer st.Close()
	must(0, st.Verify())
	checkpoints := checkpoint.Store(env.state().Join("checkpoints"))
	for _, header := range must(checkpoints.List()) {
		must(checkpoints.Load(header.ID)) // which checks its hash
	}
}
