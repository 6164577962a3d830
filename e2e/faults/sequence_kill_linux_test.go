package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"handoff/e2e/rig"
)

// An outcome is how a land or an apply ended.
type outcome struct {
	ok              bool
	files, branches string // the user's
}

// readBranches returns the files of each of the user's branches, as one text.
func (s *sequence) readBranches() string {
	return s.shell("git grep '' main $(git branch --list 'review-*' --format='%(refname)') -- || true")
}

// runWithKill runs a land or an apply, and reports whether it succeeded. Half of the
// time it kills the command and repeats it, which must end as if there had been no kill.
// It calls check after each of the two.
func (s *sequence) runWithKill(args []string, check func()) (output string, ok bool) {
	if s.oneIn(2) {
		output, ok = s.handoff(args...)
		check()
		return output, ok
	}
	want, duration := s.tryOnCopy(args)
	before := s.readBranches()
	s.startAndKill(args, time.Duration(s.random.Float64()*float64(duration)))
	s.checkRepository()
	check()
	if now := s.readBranches(); now != before && now != want.branches {
		s.t.Fatalf("the kill left the branches neither old nor new: %q", now)
	}
	output, ok = s.handoff(args...)
	check()
	if got := (outcome{ok, readFiles(s.Dir), s.readBranches()}); got != want {
		s.t.Fatalf("repeating the command ended with\n%#v\nand without a kill it ends with\n%#v", got, want)
	}
	return output, ok
}

// tryOnCopy runs a command on a copy of the home and the project, to learn how it ends
// and how long it takes. The copy takes the original's place, because git and handoff
// store absolute paths.
func (s *sequence) tryOnCopy(args []string) (outcome, time.Duration) {
	for _, dir := range []string{s.Home, s.Dir} {
		must(0, os.Rename(dir, dir+".original"))
	}
	must(0, os.Mkdir(s.Dir, 0o700))
	s.Run("cp", "-aT", s.Dir+".original", s.Dir)
	s.Run("cp", "-aT", s.Home+".original", s.Home)
	s.shell("git update-index -q --refresh || true")

	start := time.Now()
	err := s.Command("handoff", args...).Run()
	duration := time.Since(start)
	s.waitForProcesses()
	result := outcome{err == nil, readFiles(s.Dir), s.readBranches()}

	for _, dir := range []string{s.Home, s.Dir} {
		must(0, os.RemoveAll(dir))
		must(0, os.Rename(dir+".original", dir))
	}
	return result, duration
}

// startAndKill starts a command, and sends SIGKILL after a delay if it still runs.
func (s *sequence) startAndKill(args []string, delay time.Duration) {
	target := pick(s, "handoff alone", "its process group", "all of its children")
	cmd := s.Command("handoff", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(0, cmd.Start())
	time.Sleep(delay)
	pid := cmd.Process.Pid
	if target != "handoff alone" {
		pid = -pid
	}
	_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
	if target == "all of its children" {   // also those that left the group
		rig.Eventually(s.t, "the children to die", func() bool {
			children := s.processes("")
			for _, p := range children {
				if p.Alive() { // one that has just ended has id 0, which means our own group
					_ = syscall.Kill(p.PID, syscall.SIGKILL)
				}
			}
			return len(children) == 0
		})
	}
	_ = cmd.Wait()
	s.waitForProcesses()
	if cmd.ProcessState.Exited() {
		s.record("handoff %s    # ended before the kill", strings.Join(args, " "))
	} else {
		s.kills++
		s.record("handoff %s    # killed after %v: %s", strings.Join(args, " "), delay, target)
	}
	if target == "all of its children" {
		s.removeGitLocks()
	}
}

// removeGitLocks removes the lock files of a killed git, as git tells its user to. It
// leaves the lock on a worktree's index, which handoff removes itself.
func (s *sequence) removeGitLocks() {
	must(0, filepath.WalkDir(s.Path(".git"), func(path string, entry fs.DirEntry, err error) error {
		isWorktrees := strings.Contains(path, "/.git/worktrees/") && filepath.Base(path) == "index.lock"
		if err != nil || !strings.HasSuffix(path, ".lock") || isWorktrees || strings.Contains(entry.Name(), "handoff") {
			return err
		}
		s.record("rm %s", strings.TrimPrefix(path, s.Dir+"/"))
		return os.Remove(path)
	}))
}

func (s *sequence) waitForProcesses() {
	rig.Eventually(s.t, "every process to end", func() bool { return len(s.processes("")) == 0 })
}
