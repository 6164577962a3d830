// Package home defines the paths in the folder that holds all of handoff's state.
package home

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/paths"
)

// A Dir is the absolute path of handoff's home folder.
type Dir string

// Find returns HANDOFF_HOME, or else ~/.handoff. It does not create the folder. If
// ~/.handoff is missing and ~/.ds-cli exists, Find moves ~/.ds-cli to ~/.handoff.
func Find() (Dir, error) {
	if dir := os.Getenv("HANDOFF_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Dir(dir), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w\nSet HOME or HANDOFF_HOME", err)
	}
	dir := Dir(filepath.Join(user, ".handoff"))
	return dir, dir.migrateLegacy(filepath.Join(user, ".ds-cli"))
}

// Join returns a path inside the home.
func (d Dir) Join(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Config is the user's config file.
func (d Dir) Config() string { return d.Join("config.yaml") }

// Tasks is the folder of files for people: prompts, progress and results.
func (d Dir) Tasks() string { return d.Join("tasks") }

// Runs is the folder of files for programs: the database, raw logs and events.
func (d Dir) Runs() string { return d.Join("runs") }

// Database is the history of runs.
func (d Dir) Database() string { return d.Join("runs", "handoff.db") }

// SearchIndex is the index of sessions and runs. It can be deleted at any time.
func (d Dir) SearchIndex() string { return d.Join("search", "index.db") }

// Prompt is the file that holds a run's prompt.
func (d Dir) Prompt(run string) string { return d.Join("tasks", run+".prompt.md") }

// Progress is the file that a run's progress lines are appended to.
func (d Dir) Progress(run string) string { return d.Join("tasks", run+".out.txt") }

// Result is the file that appears when a run has ended.
func (d Dir) Result(run string) string { return d.Join("tasks", run+".result.md") }

// Events is the file that holds a run's events as JSON lines.
func (d Dir) Events(run string) string { return d.Join("runs", run+".events.jsonl") }

// Log is the file that holds all output of a run's harness.
func (d Dir) Log(run, uuid string) string { return d.Join("runs", run+"-"+uuid+".jsonl") }

// Stderr is the file that holds a supervisor's standard error, such as a panic. It
// is named after the job's first run, and removed if it stays empty.
func (d Dir) Stderr(run string) string { return d.Join("runs", run+".stderr.txt") }

// Worktree is the folder of a task's git worktree. For "" it is the folder of them all.
func (d Dir) Worktree(task string) string { return d.Join("worktrees", task) }

// Objects holds git's objects for the snapshots of a task's folder.
func (d Dir) Objects(task string) string { return d.Join("objects", task) }

// Repository is the repository that a host keeps for the tasks that are sent to it.
func (d Dir) Repository(id string) string { return d.Join("repositories", id) }

// Versions is the folder that remembers the version of each harness's program.
func (d Dir) Versions() string { return d.Join("versions") }

// Live is a folder that exists only while a run is active. It holds the run's lock,
// messages to its supervisor, and files that its harness needs.
func (d Dir) Live(run string) string { return d.Join("live", run) }

// Abbreviate replaces the user's home folder at the start of path with ~.
func Abbreviate(path string) string {
	user, err := os.UserHomeDir()
	if rest, ok := paths.CutPrefix(path, user); err == nil && ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return "~" + rest
	}
	return path
}

// Expand replaces a leading ~ in path with the user's home folder.
func Expand(path string) string {
	user, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, "~"); err == nil && ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return user + rest
	}
	return path
}
