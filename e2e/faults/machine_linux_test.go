package faults

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"handoff/e2e/rig"
	"handoff/internal/store"
)

func TestDispatchesAtOnceOnANewHome(t *testing.T) {
	w := newWorld(t)
	var commands sync.WaitGroup
	for i := range 200 {
		commands.Go(func() {
			want := fmt.Sprintf("answer %d.", i)
			if out, err := w.Command("handoff", "run", "--access", "read-only", "--text", "say "+want).CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	commands.Wait()
	if runs := w.settle(); len(runs) != 200 {
		t.Errorf("there are %d runs", len(runs))
	}
}

// onASmallDisk runs the test again where it may mount, with the state on 4 MB.
func onASmallDisk(t *testing.T, test func(world)) {
	t.Parallel()
	if os.Getenv("MAY_MOUNT") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "MAY_MOUNT=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Unshareflags: syscall.CLONE_NEWNS, Cloneflags: syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		switch out, err := cmd.CombinedOutput(); {
		case cmd.Process == nil && os.Getenv("CI") != "true":
			t.Skip("this system gives no user namespace:", err)
		case err != nil:
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	w := newWorld(t)
	config := w.Read(w.state().Config())
	must(0, syscall.Mount("tmpfs", string(w.state()), "tmpfs", 0, "size=4m,mode=700"))
	defer syscall.Unmount(string(w.state()), syscall.MNT_DETACH) //nolint:errcheck // the namespace ends with the test
	w.Config(config)
	w.Run("handoff", "run", "--text", "say An earlier answer.")
	w.settle()
	test(w)
	w.Run("handoff", "resume", "1", "--text", "say A later answer.")
	if runs := w.settle(); w.Read(runs[len(runs)-1].ResultPath) != "An earlier answer." {
		t.Errorf("the earlier run is now %+v", runs[len(runs)-1])
	}
}

func TestAFullDisk(t *testing.T) {
	onASmallDisk(t, func(w world) {
		filler := w.state().Join("filler")
		full := regexp.MustCompile(`no space left|disk (may be|is) full`)
		// With a little more room each time, the disk fills at each point of a run in turn.
		for room, done := int64(0), false; !done; room += 8 << 10 {
			if os.WriteFile(filler, make([]byte, 5<<20), 0o600) == nil {
				t.Fatal("the disk did not fill")
			}
			must(0, os.Truncate(filler, must(os.Stat(filler)).Size()-room))
			out, err := w.Command("handoff", "run", "--text", "chatter 200").CombinedOutput()
			done = err == nil
			if !done && !full.Match(out) {
				t.Errorf("with %d bytes free: %v\n%s", room, err, out[max(len(out)-600, 0):])
			}
			must(0, os.Remove(filler))
			w.settle()
		}
	})
}

func TestAReadOnlyHome(t *testing.T) {
	onASmallDisk(t, func(w world) {
		must(0, syscall.Mount("", string(w.state()), "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		w.fails([]string{"handoff", "run", "--text", "say x"}, string(w.state()), "HANDOFF_HOME")
		w.fails([]string{"handoff", "switch", "agent"}, string(w.state()))
		w.Run("handoff", "ticket", "create", "--summary", "Needs no home", "--next", "Go on")
		if told := w.Run("sh", "-c", `echo '{"hook_event_name":"SessionStart","source":"startup","session_id":"s"}' | handoff hook claude`); !strings.Contains(told, "1 pending ticket") {
			t.Errorf("the hook said %q", told)
		}
		must(0, syscall.Mount("", string(w.state()), "", syscall.MS_REMOUNT, ""))
	})
}

func TestADeletedProjectFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	project := w.Dir
	w.Run("handoff", "run", "--worktree", "--text", "write kept.txt kept")
	w.Run("handoff", "run", "--detach", "--text", "run touch ../begun; until test -e ../deleted; do sleep 0.02; done\nsay Outlived it.")
	w.Run("handoff", "resume", "--detach", "--text", "say Never.")
	rig.Eventually(t, "the agent", func() bool { _, err := os.Stat(w.Path("../begun")); return err == nil })
	must(0, os.RemoveAll(project))
	w.Write("../deleted", "")
	w.Dir = w.Home

	runs := w.settle()
	if !strings.HasPrefix(w.Read(runs[1].ResultPath), "Outlived it.") || runs[0].Status != store.Error || !strings.Contains(runs[0].Error, project) {
		t.Errorf("the runs are %+v", runs)
	}
	w.fails([]string{"handoff", "resume", "2", "--text", "x"}, project)
	w.fails([]string{"handoff", "apply", "1"}, project)
	if brief := w.Run("handoff", "brief", "2"); !strings.Contains(brief, "Outlived it.") {
		t.Errorf("the brief is\n%s", brief)
	}
	w.Run("handoff", "prune", "--older-than", "0s")
	if got := w.Read(filepath.Join(runs[2].Worktree, "kept.txt")); got != "kept\n" {
		t.Errorf("the only copy of the work is now %q", got)
	}
}

// A process cannot be given a clock of its own, so all that is stored moves forward.
func TestAClockThatGoesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Env["TZ"] = "Etc/GMT-14"
	w.Run("handoff", "run", "--text", "say Keep the old name.")
	w.Run("handoff", "ticket", "create", "--summary", "From tomorrow", "--next", "Go on")
	w.settle()
	year, ahead := time.Now().Year(), time.Now().AddDate(4, 0, 0)
	from, to := fmt.Sprint(year, "-"), fmt.Sprint(year+4, "-")
	db := must(sql.Open("sqlite", w.state().Database()))
	must(db.Exec(`UPDATE runs SET started_ms = ?1, ended_ms = ?1, run = replace(run, '"' || ?2, '"' || ?3), state = replace(state, '"' || ?2, '"' || ?3)`, ahead.UnixMilli(), from, to))
	db.Close()
	must(0, filepath.WalkDir(filepath.Dir(w.Dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".events.jsonl") || strings.HasSuffix(path, "-v1.md") {
			w.Write(path, regexp.MustCompile(`([" ])`+from).ReplaceAllString(w.Read(path), "${1}"+to))
			return os.Chtimes(path, ahead, ahead)
		}
		return err
	}))
	w.Env["TZ"] = "Etc/GMT+12" // so the date goes back too

	w.Run("handoff", "resume", "--text", "write new.txt Use tabs.")
	runs := w.settle()
	if len(runs) != 2 || runs[0].Task != runs[1].ID || w.Show().ID != runs[0].ID || !slices.Equal(runs[0].ChangedFiles, []string{"new.txt"}) {
		t.Errorf("the runs are %+v", runs)
	}
	report := w.Run("handoff", "brief", "--json")
	if first, second := strings.Index(report, "old name"), strings.Index(report, "Use tabs"); first < 0 || second < first || strings.Count(report, "old name") != 1 {
		t.Errorf("the task reads as %s", report)
	}
	w.Run("handoff", "prune")
	w.Run("handoff", "ticket", "consume")
	if len(w.runs()) != 2 {
		t.Error("prune removed a run")
	}
}
