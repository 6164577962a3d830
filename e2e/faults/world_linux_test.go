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
	long = flag.Bool("long", false, "make 500 kills, and read a transcript of 4 GB")
	seed = flag.Uint64("seed", 1, "choose the moments of the kills")
)

// A world is a home and a project with quick agents.
type world struct {
	*rig.Rig
	t *testing.T
}

func newWorld(t *testing.T) world {
	w := world{rig.New(t, nil).Handoff(), t}
	w.Config(fmt.Sprintf(`backends:
  script: {type: scripted}
  agent: {type: acp, command: [%q, %s]}
  spent: {type: scripted, env: {SCRIPT: "write half.txt half\nfail quota Out of quota."}}
`, must(os.Executable()), agentArg))
	t.Cleanup(func() {
		for _, p := range w.processes("") {
			proc.Stop(p, "", 0)
		}
	})
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (w world) state() home.Dir { return home.Dir(filepath.Join(w.Home, ".handoff")) }

// processes returns those that were started in this world and have a word among
// their arguments. Every process has the word "".
func (w world) processes(word string) (found []proc.ID) {
	for _, entry := range must(os.ReadDir("/proc")) {
		has := func(file, item string) bool {
			data, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), file))
			return slices.Contains(strings.Split(string(data), "\x00"), item)
		}
		if pid, err := strconv.Atoi(entry.Name()); err == nil && has("environ", "HOME="+w.Home) && has("cmdline", word) {
			found = append(found, proc.Identify(pid))
		}
	}
	return found
}

// fails runs a command that must fail in good order, and say each of some things.
func (w world) fails(args []string, says ...string) {
	w.t.Helper()
	cmd := w.Command(args[0], args[1:]...)
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code < 1 || code > 2 || strings.Contains(string(out), "goroutine ") {
		w.t.Errorf("%.200q exited with %d:\n%.2000s", args, code, out)
	}
	for _, want := range says {
		if !strings.Contains(string(out), want) {
			w.t.Errorf("%.200q does not say %q:\n%.2000s", args, want, out)
		}
	}
}

func (w world) runs() (runs []store.Run) {
	must(0, json.Unmarshal([]byte(w.Run("handoff", "list", "--json")), &runs))
	return runs
}

// settle waits for the work to end, checks all that must hold after any fault,
// and returns the runs, newest first.
func (w world) settle() []store.Run {
	w.t.Helper()
	rig.Eventually(w.t, "the supervisors to end", func() bool { return len(w.processes("supervise")) == 0 })
	runs, ids := w.runs(), map[string]bool{}
	rig.Eventually(w.t, "every process to end", func() bool { return len(w.processes("")) == 0 })
	for _, r := range runs {
		if !r.Ended() || ids[r.ID] {
			w.t.Fatalf("%s is stranded or listed twice: %+v", r.ID, r)
		}
		ids[r.ID] = true
		if r.ContinuedBy == "" {
			w.checkResult(r)
		}
		for line := range strings.Lines(w.Read(w.state().Events(r.ID))) {
			if !json.Valid([]byte(line)) && strings.HasSuffix(line, "\n") {
				w.t.Errorf("%s has a damaged event: %s", r.ID, line)
			}
		}
	}
	if jobs := strings.Fields(w.Read(w.Home + "/ledger")); len(jobs) != len(slices.Compact(slices.Sorted(slices.Values(jobs)))) {
		w.t.Fatalf("a job was done twice: %q", jobs)
	}
	w.checkStores()
	return runs
}

// checkResult holds the result file of a dispatch's last run to its status.
func (w world) checkResult(r store.Run) {
	w.t.Helper()
	result := w.Read(w.state().Result(r.First()))
	status := store.Success
	switch {
	case strings.HasPrefix(result, "FAILED ("+string(r.ErrorKind)+")") && strings.Contains(result, "\nLog: "):
		status = store.Error
	case strings.HasPrefix(result, "INTERRUPTED"):
		status = store.Interrupted
	}
	if result == "" || status != r.Status || status == store.Success && r.Backend == "agent" && !strings.HasPrefix(result, answer) {
		w.t.Fatalf("%s is %s %s, and its result is %q", r.ID, r.Status, r.ErrorKind, result)
	}
}

func (w world) checkStores() {
	st := must(store.Open(w.state()))
	defer st.Close()
	must(0, st.Verify())
	checkpoints := checkpoint.Store(w.state().Join("checkpoints"))
	for _, header := range must(checkpoints.List()) {
		must(checkpoints.Load(header.ID)) // which checks its hash
	}
}
