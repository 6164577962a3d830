// Package workspace asks git what a folder holds and how it has changed.
//
// One `git status` finds the files that differ from HEAD. A snapshot lays those
// over HEAD in a temporary index and writes the result as a tree into an object
// folder of our own, which borrows the repository's objects. So the user's index,
// refs and locks are never involved, and comparing two moments is comparing two
// trees. Submodules and other nested repositories are folded into the tree as
// plain folders, which lets everything downstream treat their files like any other.
//
// An agent may have written the repository's config, so no program that it names
// is run: no hook, monitor, diff driver, filter or transport.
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
	"slices"
	"strconv"
	"strings"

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
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var alternates []string
	for _, store := range stores {
		alternates = append(alternates, `"`+quote.Replace(filepath.Join(store, "objects"))+`"`)
	}
	return g.withConfig("core.sharedRepository", "0600").withEnv("GIT_OBJECT_DIRECTORY="+objects,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(alternates, string(os.PathListSeparator)))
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

func (g git) run(stdout io.Writer, input string, args ...string) error {
	g = g.withConfig("core.hooksPath", os.DevNull).withConfig("core.fsmonitor", "").withConfig("core.quotePath", "false")
	cmd := exec.CommandContext(g.ctx, "git", args...)
	cmd.Dir = g.dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), redirectsGit),
		"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none", "GIT_CONFIG_COUNT="+strconv.Itoa(len(g.config)))
	for i, setting := range g.config {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	cmd.Env = append(cmd.Env, g.env...)
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	if err := cmd.Run(); err != nil && g.ctx.Err() != nil {
		return context.Cause(g.ctx)
	} else if err != nil {
		return fmt.Errorf("git %s in %s: %s (%w)", args[0], g.dir, cmp.Or(text.Line(stderr.String(), 500), "no message"), err)
	}
	return nil
}

// redirectsGit reports whether an inherited variable could point git elsewhere,
// as those of a caller inside a git hook do.
func redirectsGit(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "GIT_") &&
		!slices.Contains([]string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}, name)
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
