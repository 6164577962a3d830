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

// An operation readies a world. It returns the command that is to be cut short,
// and what must hold after that, given what the command printed.
type operation func(w world, job string) (args []string, check func(printed string))

// victims holds the word that marks a process's arguments, or "" for the command.
var victims = map[string]string{"command": "", "supervisor": "supervise", "agent": agentArg}

func TestKills(t *testing.T) {
	const all = "command supervisor agent"
	kills := 3
	if *long {
		kills = 39 // of each of the 13 pairs
	}
	for name, c := range map[string]struct {
		operation
		victims string
	}{
		"run": {running, all}, "switch": {switching, all}, "failover": {failingOver, all},
		"apply": {applying, "command"}, "consume": {consuming, "command"}, "migration": {migrating, "command"}, "init": {installing, "command"},
	} {
		for victim := range strings.FieldsSeq(c.victims) {
			t.Run(name+"/"+victim, func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(*seed, uint64(len(t.Name()))))
				w := newWorld(t)
				// The first round is left alone, and shows how long the victim lives.
				life, _ := w.round(c.operation, "job-0", victims[victim], time.Hour)
				for n, hits := 1, 0; hits < kills && !t.Failed(); n++ {
					if n > 20*kills {
						t.Fatalf("only %d of %d kills came in time", hits, n)
					}
					lived, hit := w.round(c.operation, fmt.Sprint("job-", n), victims[victim], time.Duration(random.Int64N(int64(life)+1)))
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

// round kills an operation's victim once that has lived for a time, if it does.
func (w world) round(op operation, job, victim string, after time.Duration) (lived time.Duration, hit bool) {
	args, check := op(w, job)
	var printed strings.Builder
	cmd := w.Command("handoff", args...)
	cmd.Stdout = &printed
	must(0, cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()

	if victim == "" {
		victim = args[0]
	}
	found := w.processes(victim)
	for len(found) == 0 && len(done) == 0 {
		found = w.processes(victim)
	}
	for born := time.Now(); len(found) > 0 && found[0].Alive() && !hit; time.Sleep(100 * time.Microsecond) {
		lived = time.Since(born)
		if lived >= after {
			hit = syscall.Kill(found[0].PID, syscall.SIGKILL) == nil
		}
	}
	rig.Eventually(w.t, "the command to end", func() bool { return len(done) > 0 })
	if err := <-done; err != nil && !hit {
		w.t.Fatalf("%q failed by itself: %v\n%s", args, err, &printed)
	}
	check(printed.String())
	return lived, hit
}

// dispatches is the check of a command that makes at most one dispatch. If that
// is reported, it exists, and however it ended, it can be followed up.
func (w world) dispatches(job string) func(string) {
	before := len(w.runs())
	return func(printed string) {
		runs := w.settle()
		runs = runs[:len(runs)-before]
		id := regexp.MustCompile(`RUN_ID=(\S+)`).FindStringSubmatch(printed)
		if len(runs) == 0 && id == nil {
			return
		}
		if len(runs) == 0 || slices.ContainsFunc(runs, func(r store.Run) bool { return r.First() != runs[0].First() || id != nil && r.First() != id[1] }) {
			w.t.Fatalf("the command printed %q, and made %+v", printed, runs)
		}
		if runs[0].Status == store.Success && !slices.Contains(strings.Fields(w.Read(w.Home+"/ledger")), job) {
			w.t.Fatalf("%s claims work that was not done", runs[0].ID)
		}
		if brief := w.Run("handoff", "switch", "script", "--from", runs[0].ID, "--dry-run"); !strings.Contains(brief, job) {
			w.t.Fatalf("the task cannot be carried on:\n%s", brief)
		}
		if runs[0].Backend == "agent" {
			w.Run("handoff", "resume", runs[0].ID, "--text", job+"000000")
		}
	}
}

func running(w world, job string) ([]string, func(string)) {
	return []string{"run", "--backend", "agent", "--text", job}, w.dispatches(job)
}

func switching(w world, job string) ([]string, func(string)) {
	w.Run("handoff", "run", "--text", "write first.txt begun")
	return []string{"switch", "agent", "--note", job}, w.dispatches(job)
}

func failingOver(w world, job string) ([]string, func(string)) {
	return []string{"run", "--backend", "spent", "--fallback", "agent", "--text", job}, w.dispatches(job)
}

// applying merges twelve files that the user has changed too.
func applying(w world, job string) ([]string, func(string)) {
	const middle = "a\nb\nc\nd\ne\n"
	files := func(visit func(name string)) {
		for i := range 12 {
			visit(fmt.Sprintf("f%d.txt", i))
		}
	}
	files(func(name string) { w.Write(name, middle) })
	w.Run("handoff", "run", "--worktree", "--text", "run for f in f*.txt; do echo "+job+" >> $f; done")
	files(func(name string) { w.Write(name, "mine\n"+middle) })
	git := func() string { return w.Read(".git/index") + w.Run("git", "for-each-ref") }
	before, id := git(), w.Show().ID
	return []string{"apply", id}, func(string) {
		w.settle()
		old, merged := "mine\n"+middle, "mine\n"+middle+job+"\n"
		files(func(name string) {
			if got := w.Read(name); got != old && got != merged {
				w.t.Fatalf("%s is neither old nor new: %q", name, got)
			}
		})
		w.Run("handoff", "apply", id)
		files(func(name string) {
			if got := w.Read(name); got != merged {
				w.t.Fatalf("applying again made %s %q", name, got)
			}
		})
		if _, err := os.Stat(w.Path(".handoff-apply")); err == nil || git() != before {
			w.t.Fatal("applying left its folder, or changed the index or a ref")
		}
	}
}

func consuming(w world, job string) ([]string, func(string)) {
	must(0, os.RemoveAll(w.Path("handoff")))
	w.Run("handoff", "ticket", "create", "--summary", "Began "+job, "--next", "Finish "+job)
	return []string{"ticket", "consume"}, func(string) {
		if w.Run("handoff", "ticket", "list", "--json") != "[]\n" {
			w.Run("handoff", "ticket", "consume")
		}
		var tickets []struct{ Path, Status string }
		must(0, json.Unmarshal([]byte(w.Run("handoff", "ticket", "list", "--all", "--json")), &tickets))
		if len(tickets) != 1 || tickets[0].Status == "pending" || !strings.Contains(w.Read(tickets[0].Path), "1. Finish "+job) {
			w.t.Fatalf("the tickets are %+v", tickets)
		}
		w.Run("handoff", "ticket", "check", tickets[0].Path)
	}
}

// migrating opens a home that ds-cli left, which is moved as well as migrated.
func migrating(w world, _ string) ([]string, func(string)) {
	must(0, os.RemoveAll(string(w.state())))
	must(0, os.CopyFS(w.Home, os.DirFS(filepath.Join(rig.Checkout(), "internal", "store", "testdata", "ds-cli-late"))))
	dump := must(filepath.Glob(w.Home + "/.ds-cli/runs/*.sql"))[0]
	db := must(sql.Open("sqlite", strings.TrimSuffix(dump, "sql")+"db"))
	must(db.Exec("PRAGMA journal_mode = wal;" + w.Read(dump)))
	db.Close()
	return []string{"list"}, func(string) {
		runs := w.runs()
		if len(runs) != 5 || slices.ContainsFunc(runs, func(r store.Run) bool { return w.Read(r.PromptPath) == "" || w.Read(r.ResultPath) == "" }) {
			w.t.Fatalf("the old home opened as %+v", runs)
		}
		w.checkStores()
	}
}

func installing(w world, _ string) ([]string, func(string)) {
	const settings = "{\r\n\t\"theme\": \"dark\"\r\n}\r\n"
	for _, name := range []string{"claude", "codex"} {
		must(0, os.WriteFile(filepath.Join(w.Bin, name), []byte("#!/bin/sh\n"), 0o700))
	}
	path := w.Home + "/.claude/settings.json"
	w.Write(path, settings)
	return []string{"init", "--yes"}, func(string) {
		if got := w.Read(path); !json.Valid([]byte(got)) || !strings.Contains(got, "dark") {
			w.t.Fatalf("the settings are %q", got)
		}
		w.Run("handoff", "init", "--yes")
		if got := w.Read(path); strings.Count(got, `"SessionStart"`) != 1 {
			w.t.Fatalf("after another init the settings are %q", got)
		}
		w.Run("handoff", "uninstall", "--yes")
		left := w.Run("find", w.Home, "-type", "f", "-not", "-path", "*/.handoff/*", "-not", "-name", ".gitconfig")
		if w.Read(path) != settings || left != path+"\n" {
			w.t.Fatalf("uninstall left the settings %q, and\n%s", w.Read(path), left)
		}
	}
}
