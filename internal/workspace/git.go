// Package workspace does all of handoff's work with git. It has two parts.
//
// A Snapshot records a folder's files before and after a run, to report what the
// run changed. One `git status` finds the files that differ from HEAD, and those
// are written as a tree into an object folder of handoff's own. So the user's index,
// refs and locks are never involved. Nested repositories are included as plain
// folders. A snapshot of the user's folder runs no program that the repository's
// config names.
//
// A Worktree keeps a task's work apart, as commits on a branch. Diffing, applying
// and landing all start from the same two trees (see work), and git merges them.
// These run the repository's filters and merge drivers, but never its hooks.
package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
)

// ErrNoRepository is the cause of a refusal outside a repository, or without git.
var ErrNoRepository = errors.New("not in a git repository")

// A git runs commands in one place. Its methods return copies.
type git struct {
	ctx    context.Context // of the operation that it serves
	dir    string
	env    []string
	config [][2]string
	temp   string // the folder for temporary indexes
	// detached lets a command outlive this process, even if that is killed.
	detached bool
	stdin    io.Reader // for input that is too large for a string
}

// gitAt returns a git that uses a known git folder, whatever the file .git in dir says.
func gitAt(ctx context.Context, dir, gitDir, temp string) git {
	return git{ctx: ctx, dir: dir, temp: temp}.withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)
}

// uninterruptible returns a git for commands that must not stop halfway.
func (g git) uninterruptible() git {
	g.ctx, g.detached = context.WithoutCancel(g.ctx), true
	return g
}

func (g git) withEnv(entries ...string) git {
	g.env = slices.Concat(g.env, entries)
	return g
}

func (g git) withConfig(key, value string) git {
	g.config = append(slices.Clip(g.config), [2]string{key, value})
	return g
}

// writingTo sends new objects to the folder objects, and finds existing ones
// there or in the git folders stores.
func (g git) writingTo(objects string, stores []string) git {
	g.temp = objects
	return g.withConfig("core.sharedRepository", "0600").withEnv("GIT_OBJECT_DIRECTORY=" + objects).readingFrom(stores...)
}

// readingFrom also finds objects in the git folders stores.
func (g git) readingFrom(stores ...string) git {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var alternates []string
	for _, store := range stores {
		alternates = append(alternates, `"`+quote.Replace(filepath.Join(store, "objects"))+`"`)
	}
	return g.withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(alternates, string(os.PathListSeparator)))
}

// do runs a command whose output does not matter.
func (g git) do(args ...string) error { return g.run(io.Discard, "", args...) }

// forPaths runs a command that reads paths or entries from its input, unless there are none.
func (g git) forPaths(paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.run(io.Discard, strings.Join(paths, "\x00")+"\x00", args...)
}

// list runs a command that prints records under -z.
func (g git) list(args ...string) ([]string, error) {
	out, err := g.output("", args...)
	return records(out), err
}

// words runs a command that prints ids or ref names.
func (g git) words(args ...string) ([]string, error) {
	out, err := g.output("", args...)
	return strings.Fields(out), err
}

// lookUp runs a command that prints one line, or exits with 1 if it finds nothing.
func (g git) lookUp(args ...string) (string, error) {
	out, err := g.line("", args...)
	if exitCode(err) == 1 {
		return "", nil
	}
	return out, err
}

// output runs a command with input, and returns what it printed.
func (g git) output(input string, args ...string) (string, error) {
	var out strings.Builder
	err := g.run(&out, input, args...)
	return out.String(), err
}

// line runs a command that prints one line.
func (g git) line(input string, args ...string) (string, error) {
	out, err := g.output(input, args...)
	return strings.TrimSpace(out), err
}

// fixedConfig overrides the user's and the repository's config in every command.
var fixedConfig = [][2]string{
	{"core.hooksPath", os.DevNull}, {"core.fsmonitor", ""}, {"core.quotePath", "false"}, {"core.safecrlf", "false"},
	{"submodule.recurse", "false"}, {"maintenance.auto", "false"}, {"log.showSignature", "false"},
}

func (g git) run(stdout io.Writer, input string, args ...string) error {
	g.config = slices.Concat(fixedConfig, g.config)
	cmd := exec.CommandContext(g.ctx, "git", args...)
	cmd.Dir, cmd.WaitDelay = g.dir, time.Second
	if runtime.GOOS != "windows" { // git removes its lock files on this signal
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	}
	if g.detached {
		proc.Detach(cmd)
	}
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), redirectsGit),
		"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none", "GIT_CONFIG_COUNT="+strconv.Itoa(len(g.config)))
	for i, setting := range g.config {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	cmd.Env = append(cmd.Env, g.env...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = g.stdin, stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	if err := cmd.Run(); err != nil && g.ctx.Err() != nil {
		return context.Cause(g.ctx)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // a filter may leave a process that holds the pipes
		return fmt.Errorf("git %s in %s: %s (%w)", args[0], g.dir, cmp.Or(text.Line(stderr.String(), 500), "no message"), err)
	}
	return nil
}

// redirectsGit reports whether an inherited variable could point git elsewhere,
// as those of a caller inside a git hook do.
func redirectsGit(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	harmless := []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_LFS_SKIP_SMUDGE",
		"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"}
	return strings.HasPrefix(name, "GIT_") && !slices.Contains(harmless, name)
}

// exitCode returns the status of a command that ran and failed, or else -1.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// records splits what a command printed under -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// MinGitVersion is the oldest git that worktrees work with. It is the first whose
// `git merge-tree` merges without a working tree.
const MinGitVersion = "2.38"

// CheckGitVersion returns git's version, and refuses one older than MinGitVersion.
func CheckGitVersion(ctx context.Context) (string, error) {
	if known := acceptedVersion.Load(); known != nil {
		return *known, nil
	}
	out, err := git{ctx: ctx}.line("", "version")
	if err != nil {
		return "", err
	}
	installed := strings.TrimPrefix(out, "git version ")
	parse := func(version string) []int {
		numbers := make([]int, 2)
		_, _ = fmt.Sscanf(version, "%d.%d", &numbers[0], &numbers[1]) // an unknown form counts as too old
		return numbers
	}
	if slices.Compare(parse(installed), parse(MinGitVersion)) < 0 {
		return installed, refusal.Errorf("git %s is too old: worktrees need %s or later\nUpgrade git.", installed, MinGitVersion)
	}
	acceptedVersion.Store(&installed)
	return installed, nil
}

// acceptedVersion saves asking git again each time that a worktree is opened.
var acceptedVersion atomic.Pointer[string]
