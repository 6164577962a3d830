package faults

import (
	"database/sql"
	"encoding/json"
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
	"handoff/internal/store"
)

// An operation prepares a testEnv. It returns the command to interrupt, and a function
// that checks the state afterwards, given the command's output.
type operation func(env testEnv, job string) (args []string, check func(printed string))

// killTargets maps each kind of process to an argument that identifies it. For the
// command itself, that is "".
var killTargets = map[string]string{"command": "", "supervisor": "supervise", "agent": agentArg}

func TestKills(t *testing.T) {
	const all = "command supervisor agent"
	kills := 3
	if *long {
		kills = 39 // of each of the 13 pairs
	}
	for name, c := range map[string]struct {
		operation
		targets string
	}{
		"run": {runOp, all}, "switch": {switchOp, all}, "failover": {failoverOp, all},
		"apply": {applyOp, "command"}, "consume": {consumeOp, "command"}, "migration": {migrateOp, "command"}, "init": {initOp, "command"},
	} {
		for target := range strings.FieldsSeq(c.targets) {
			t.Run(name+"/"+target, func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(*seed, uint64(len(t.Name()))))
				env := newTestEnv(t)
				// The first round kills nothing. It measures how long the target lives.
				life, _ := env.runAndKill(c.operation, "job-0", killTargets[target], time.Hour)
				for n, hits := 1, 0; hits < kills && !t.Failed(); n++ {
					if n > 20*kills {
						t.Fatalf("only %d of %d kills came in time", hits, n)
					}
					lived, hit := env.runAndKill(c.operation, fmt.Sprint("job-", n), killTargets[target], time.Duration(random.Int64N(int64(life)+1)))
					if hit {
						hits++
					} else if lived > 0 {
						life = lived
					}
				}
			})
		}
	}
}

// runAndKill runs an operation, and kills the target process if it lives for the given
// time.
func (env testEnv) runAndKill(op operation, job, target string, after time.Duration) (lived time.Duration, hit bool) {
	args, check := op(env, job)
	var printed strings.Builder
	cmd := env.Command("handoff", args...)
	cmd.Stdout = &printed
	must(0, cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()

	if target == "" {
		target = args[0]
	}
	found := env.processes(target)
	for len(found) == 0 && len(done) == 0 {
		found = env.processes(target)
	}
	for start := time.Now(); len(found) > 0 && found[0].Alive() && !hit; time.Sleep(100 * time.Microsecond) {
		lived = time.Since(start)
		if lived >= after {
			hit = syscall.Kill(found[0].PID, syscall.SIGKILL) == nil
		}
	}
	rig.Eventually(env.t, "the command to end", func() bool { return len(done) > 0 })
	if err := <-done; err != nil && !hit {
		env.t.Fatalf("%q failed by itself: %v\n%s", args, err, &printed)
	}
	check(printed.String())
	return lived, hit
}

// checkDispatch returns the check for a command that makes at most one dispatch. If the
// command printed a run id, that run must exist. However the run ended, a follow-up
// must be possible.
func (env testEnv) checkDispatch(job string) func(string) {
	before := len(env.runs())
	return func(printed string) {
		runs := env.waitAndVerify()
		runs = runs[:len(runs)-before]
		id := regexp.MustCompile(`RUN_ID=(\S+)`).FindStringSubmatch(printed)
		if len(runs) == 0 && id == nil {
			return
		}
		if len(runs) == 0 || slices.ContainsFunc(runs, func(r store.Run) bool { return r.First() != runs[0].First() || id != nil && r.First() != id[1] }) {
			env.t.Fatalf("the command printed %q, and made %+v", printed, runs)
		}
		if runs[0].Status == store.Success && !slices.Contains(strings.Fields(env.Read(env.Home+"/jobs.log")), job) {
			env.t.Fatalf("%s claims work that was not done", runs[0].ID)
		}
		if brief := env.Run("handoff", "switch", "script", "--from", runs[0].ID, "--dry-run"); !strings.Contains(brief, job) {
			env.t.Fatalf("the task cannot be carried on:\n%s", brief)
		}
		if runs[0].Backend == "agent" {
			env.Run("handoff", "resume", runs[0].ID, "--text", job+"000000")
		}
	}
}

func runOp(env testEnv, job string) ([]string, func(string)) {
	return []string{"run", "--backend", "agent", "--text", job}, env.checkDispatch(job)
}

func switchOp(env testEnv, job string) ([]string, func(string)) {
	env.Run("handoff", "run", "--text", "write first.txt begun")
	return []string{"switch", "agent", "--note", job}, env.checkDispatch(job)
}

func failoverOp(env testEnv, job string) ([]string, func(string)) {
	return []string{"run", "--backend", "spent", "--fallback", "agent", "--text", job}, env.checkDispatch(job)
}

// applyOp applies a worktree with twelve files that the user has also changed.
func applyOp(env testEnv, job string) ([]string, func(string)) {
	const middle = "a\nb\nc\nd\ne\n"
	files := func(visit func(name string)) {
		for i := range 12 {
			visit(fmt.Sprintf("f%d.txt", i))
		}
	}
	files(func(name string) { env.Write(name, middle) })
	env.Run("handoff", "run", "--worktree", "--text", "run for f in f*.txt; do echo "+job+" >> $f; done")
	files(func(name string) { env.Write(name, "mine\n"+middle) })
	run := env.Show()
	// Apply may change handoff's own refs and the task's branch, and no other.
	git := func() string {
		refs := slices.DeleteFunc(strings.Split(env.Run("git", "for-each-ref"), "\n"), func(ref string) bool {
			return strings.Contains(ref, "\trefs/handoff/") || strings.HasSuffix(ref, "\trefs/heads/"+run.Branch)
		})
		return env.Read(".git/index") + env.Read(".git/HEAD") + strings.Join(refs, "\n")
	}
	before, id := git(), run.ID
	return []string{"apply", id}, func(string) {
		env.waitAndVerify()
		old, merged := "mine\n"+middle, "mine\n"+middle+job+"\n"
		files(func(name string) {
			if got := env.Read(name); got != old && got != merged {
				env.t.Fatalf("%s is neither old nor new: %q", name, got)
			}
		})
		env.Run("handoff", "apply", id)
		files(func(name string) {
			if got := env.Read(name); got != merged {
				env.t.Fatalf("applying again made %s %q", name, got)
			}
		})
		if _, err := os.Stat(env.Path(".handoff-apply")); err == nil || git() != before {
			env.t.Fatal("applying left its folder, or changed the index or a ref of the user's")
		}
	}
}

func consumeOp(env testEnv, job string) ([]string, func(string)) {
	must(0, os.RemoveAll(env.Path("handoff")))
	env.Run("handoff", "ticket", "create", "--summary", "Began "+job, "--next", "Finish "+job)
	return []string{"ticket", "consume"}, func(string) {
		if env.Run("handoff", "ticket", "list", "--json") != "[]\n" {
			env.Run("handoff", "ticket", "consume")
		}
		var tickets []struct{ Path, Status string }
		must(0, json.Unmarshal([]byte(env.Run("handoff", "ticket", "list", "--all", "--json")), &tickets))
		if len(tickets) != 1 || tickets[0].Status == "pending" || !strings.Contains(env.Read(tickets[0].Path), "1. Finish "+job) {
			env.t.Fatalf("the tickets are %+v", tickets)
		}
		env.Run("handoff", "ticket", "check", tickets[0].Path)
	}
}

// migrateOp opens a home left by ds-cli, which handoff both moves and migrates.
func migrateOp(env testEnv, _ string) ([]string, func(string)) {
	must(0, os.RemoveAll(string(env.state())))
	must(0, os.CopyFS(env.Home, os.DirFS(filepath.Join(rig.RepoRoot(), "internal", "store", "testdata", "ds-cli-late"))))
	dump := must(filepath.Glob(env.Home + "/.ds-cli/runs/*.sql"))[0]
	db := must(sql.Open("sqlite", strings.TrimSuffix(dump, "sql")+"db"))
	must(db.Exec("PRAGMA journal_mode = wal;" + env.Read(dump)))
	db.Close()
	return []string{"list"}, func(string) {
		runs := env.runs()
		if len(runs) != 5 || slices.ContainsFunc(runs, func(r store.Run) bool { return env.Read(r.PromptPath) == "" || env.Read(r.ResultPath) == "" }) {
			env.t.Fatalf("the old home opened as %+v", runs)
		}
		env.checkStores()
	}
}

func initOp(env testEnv, _ string) ([]string, func(string)) {
	const settings = "{\r\n\t\"theme\": \"dark\"\r\n}\r\n"
	for _, name := range []string{"claude", "codex"} {
		must(0, os.WriteFile(filepath.Join(env.Bin, name), []byte("#!/bin/sh\n"), 0o700))
	}
	path := env.Home + "/.claude/settings.json"
	env.Write(path, settings)
	return []string{"init", "--yes"}, func(string) {
		if got := env.Read(path); !json.Valid([]byte(got)) || !strings.Contains(got, "dark") {
			env.t.Fatalf("the settings are %q", got)
		}
		env.Run("handoff", "init", "--yes")
		if got := env.Read(path); strings.Count(got, `"SessionStart"`) != 1 {
			env.t.Fatalf("after another init the settings are %q", got)
		}
		env.Run("handoff", "uninstall", "--yes")
		left := env.Run("find", env.Home, "-type", "f", "-not", "-path", "*/.handoff/*", "-not", "-name", ".gitconfig")
		if env.Read(path) != settings || left != path+"\n" {
			env.t.Fatalf("uninstall left the settings %q, and\n%s", env.Read(path), left)
		}
	}
}
