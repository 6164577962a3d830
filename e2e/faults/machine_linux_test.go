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
	env := newTestEnv(t)
	var commands sync.WaitGroup
	for i := range 200 {
		commands.Go(func() {
			want := fmt.Sprintf("answer %d.", i)
			if out, err := env.Command("handoff", "run", "--access", "read-only", "--text", "say "+want).CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	commands.Wait()
	if runs := env.waitAndVerify(); len(runs) != 200 {
		t.Errorf("there are %d runs", len(runs))
	}
}

// onASmallDisk runs the test again in a namespace where it can mount, with handoff's
// home on a 4 MB file system.
func onASmallDisk(t *testing.T, test func(testEnv)) {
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
	env := newTestEnv(t)
	config := env.Read(env.state().Config())
	must(0, syscall.Mount("tmpfs", string(env.state()), "tmpfs", 0, "size=4m,mode=700"))
	defer syscall.Unmount(string(env.state()), syscall.MNT_DETACH) //nolint:errcheck // the namespace ends with the test
	env.Config(config)
	env.Run("handoff", "run", "--text", "say An earlier answer.")
	env.waitAndVerify()
	test(env)
	env.Run("handoff", "resume", "1", "--text", "say A later answer.")
	if runs := env.waitAndVerify(); env.Read(runs[len(runs)-1].ResultPath) != "An earlier answer." {
		t.Errorf("the earlier run is now %+v", runs[len(runs)-1])
	}
}

func TestAFullDisk(t *testing.T) {
	onASmallDisk(t, func(env testEnv) {
		filler := env.state().Join("filler")
		full := regexp.MustCompile(`no space left|disk (may be|is) full`)
		// With a little more room each time, the disk fills at each point of a run in turn.
		for room, done := int64(0), false; !done; room += 8 << 10 {
			if os.WriteFile(filler, make([]byte, 5<<20), 0o600) == nil {
				t.Fatal("the disk did not fill")
			}
			must(0, os.Truncate(filler, must(os.Stat(filler)).Size()-room))
			out, err := env.Command("handoff", "run", "--text", "chatter 200").CombinedOutput()
			done = err == nil
			if !done && !full.Match(out) {
				t.Errorf("with %d bytes free: %v\n%s", room, err, out[max(len(out)-600, 0):])
			}
			must(0, os.Remove(filler))
			env.waitAndVerify()
		}
	})
}

func TestAReadOnlyHome(t *testing.T) {
	onASmallDisk(t, func(env testEnv) {
		must(0, syscall.Mount("", string(env.state()), "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		env.expectFailure([]string{"handoff", "run", "--text", "say x"}, string(env.state()), "HANDOFF_HOME")
		env.expectFailure([]string{"handoff", "switch", "agent"}, string(env.state()))
		env.Run("handoff", "ticket", "create", "--summary", "Needs no home", "--next", "Go on")
		if told := env.Run("sh", "-c", `echo '{"hook_event_name":"SessionStart","source":"startup","session_id":"s"}' | handoff hook claude`); !strings.Contains(told, "1 pending ticket") {
			t.Errorf("the hook said %q", told)
		}
		must(0, syscall.Mount("", string(env.state()), "", syscall.MS_REMOUNT, ""))
	})
}

func TestADeletedProjectFolder(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	project := env.Dir
	env.Run("handoff", "run", "--worktree", "--text", "write kept.txt kept")
	env.Run("handoff", "run", "--detach", "--text", "run touch ../begun; until test -e ../deleted; do sleep 0.02; done\nsay Outlived it.")
	env.Run("handoff", "resume", "--detach", "--text", "say Never.")
	rig.Eventually(t, "the agent", func() bool { _, err := os.Stat(env.Path("../begun")); return err == nil })
	must(0, os.RemoveAll(project))
	env.Write("../deleted", "")
	env.Dir = env.Home

	runs := env.waitAndVerify()
	if !strings.HasPrefix(env.Read(runs[1].ResultPath), "Outlived it.") || runs[0].Status != store.Error || !strings.Contains(runs[0].Error, project) {
		t.Errorf("the runs are %+v", runs)
	}
	env.expectFailure([]string{"handoff", "resume", "2", "--text", "x"}, project)
	env.expectFailure([]string{"handoff", "apply", "1"}, project)
	if brief := env.Run("handoff", "brief", "2"); !strings.Contains(brief, "Outlived it.") {
		t.Errorf("the brief is\n%s", brief)
	}
	env.Run("handoff", "prune", "--older-than", "0s")
	if got := env.Read(filepath.Join(runs[2].Worktree, "kept.txt")); got != "kept\n" {
		t.Errorf("the only copy of the work is now %q", got)
	}
}

// One process's clock cannot be set back, so the test moves all stored times forward
// instead.
func TestAClockThatGoesBack(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.Env["TZ"] = "Etc/GMT-14"
	env.Run("handoff", "run", "--text", "say Keep the old name.")
	env.Run("handoff", "ticket", "create", "--summary", "From tomorrow", "--next", "Go on")
	env.waitAndVerify()
	year, ahead := time.Now().Year(), time.Now().AddDate(4, 0, 0)
	from, to := fmt.Sprint(year, "-"), fmt.Sprint(year+4, "-")
	db := must(sql.Open("sqlite", env.state().Database()))
	must(db.Exec(`UPDATE runs SET started_ms = ?1, ended_ms = ?1, run = replace(run, '"' || ?2, '"' || ?3), state = replace(state, '"' || ?2, '"' || ?3)`, ahead.UnixMilli(), from, to))
	db.Close()
	must(0, filepath.WalkDir(filepath.Dir(env.Dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".events.jsonl") || strings.HasSuffix(path, "-v1.md") {
			env.Write(path, regexp.MustCompile(`([" ])`+from).ReplaceAllString(env.Read(path), "${1}"+to))
			return os.Chtimes(path, ahead, ahead)
		}
		return err
	}))
	env.Env["TZ"] = "Etc/GMT+12" // so the date goes back too

	env.Run("handoff", "resume", "--text", "write new.txt Use tabs.")
	runs := env.waitAndVerify()
	if len(runs) != 2 || runs[0].Task != runs[1].ID || env.Show().ID != runs[0].ID || !slices.Equal(runs[0].ChangedFiles, []string{"new.txt"}) {
		t.Errorf("the runs are %+v", runs)
	}
	report := env.Run("handoff", "brief", "--json")
	if first, second := strings.Index(report, "old name"), strings.Index(report, "Use tabs"); first < 0 || second < first || strings.Count(report, "old name") != 1 {
		t.Errorf("the task reads as %s", report)
	}
	env.Run("handoff", "prune")
	env.Run("handoff", "ticket", "consume")
	if len(env.runs()) != 2 {
		t.Error("prune removed a run")
	}
}
