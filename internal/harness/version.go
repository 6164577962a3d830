package harness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"handoff/internal/event"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

// Versions says which versions of a harness handoff supports.
type Versions struct {
	Oldest string
	// Reported returns the version that a line of a turn's output names, or "". The
	// harness must name it before it sends the prompt to the model.
	Reported func(line []byte) string
}

// IsOlder reports whether version comes before other. Only the three numbers count, and a
// version that cannot be read is never older.
func IsOlder(version, other string) bool {
	var a, b [3]int
	if n, _ := fmt.Sscanf(version, "%d.%d.%d", &a[0], &a[1], &a[2]); n < 2 {
		return false
	}
	_, _ = fmt.Sscanf(other, "%d.%d.%d", &b[0], &b[1], &b[2]) // missing numbers are zero
	return a != [3]int{} && slices.Compare(a[:], b[:]) < 0    // a build from source calls itself 0.0.0
}

// CheckVersion returns an error if version is older than handoff supports.
func (h *Harness) CheckVersion(version string) *event.Failure {
	if h.Versions == nil || !IsOlder(version, h.Versions.Oldest) {
		return nil
	}
	return &event.Failure{
		Kind:    event.Other,
		Message: fmt.Sprintf("%s %s is older than %s, the oldest version that handoff supports", h.Title, version, h.Versions.Oldest),
		Next:    fmt.Sprintf("Upgrade it, for example with `%s`.", h.Install),
	}
}

// A VersionCache is a folder that remembers the version of each program, so that a turn
// seldom needs a process to ask for it. An entry is dropped when the program's file
// changes. A version manager's shim stays the same file, so each turn also corrects the
// entry from what the harness reports.
type VersionCache struct {
	Dir string
	// Warn is told of a version that is too old.
	Warn func(message string)
}

// Drive runs a turn with h's driver, for the version that is installed.
func (c VersionCache) Drive(ctx context.Context, h *Harness, turn Turn, watcher Watcher) (string, error) {
	if h.Versions == nil {
		return h.Driver.Drive(ctx, turn, watcher)
	}
	entry := c.entry(turn.Launch)
	turn.Version = entry.read()
	// A new session starts in the same way on every version, and reports which one it is.
	asked := turn.Version == "" && turn.Session != ""
	if asked {
		turn.Version = entry.refresh(ctx, turn.Launch)
	}
	w := &versionWatcher{Watcher: watcher, parse: h.Versions.Reported, found: func(version string) {
		entry.write(version)
		c.warnIfOld(h, version)
	}}
	answer, err := h.Driver.Drive(ctx, turn, w)
	if err == nil || ctx.Err() != nil || w.reported() || WasSilent(err) || errors.Is(err, ErrSessionInUse) {
		return answer, err
	}

	// The harness ended before the turn began, as it does for a flag that it lacks.
	if assumed := turn.Version; !asked {
		turn.Version = entry.refresh(ctx, turn.Launch)
		if assumed != "" && IsOlder(turn.Version, assumed) {
			answer, err = h.Driver.Drive(ctx, turn, w)
		}
	}
	if old := h.CheckVersion(turn.Version); old != nil && err != nil && !w.reported() {
		old.Message += "\n" + err.Error()
		return answer, old
	}
	return answer, err
}

// Ask returns the version of the launch's program, or "", without trusting the cache. It is
// for an interface, which reports no version and cannot be started a second time.
func (c VersionCache) Ask(ctx context.Context, h *Harness, launch Launch) string {
	if h.Versions == nil {
		return ""
	}
	version := c.entry(launch).refresh(ctx, launch)
	c.warnIfOld(h, version)
	return version
}

func (c VersionCache) warnIfOld(h *Harness, version string) {
	if old := h.CheckVersion(version); old != nil {
		c.Warn(old.Message + ". " + old.Next)
	}
}

// A versionEntry is a file with one line: the stamp of the program's file, and its version.
type versionEntry struct{ path, stamp string }

// entry returns the entry of a launch's command. The command is hashed because it may hold
// a secret.
func (c VersionCache) entry(launch Launch) versionEntry {
	hash := func(parts ...any) string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, parts...))) }
	entry := versionEntry{path: filepath.Join(c.Dir, hash(launch.Command))}
	program, _ := filepath.EvalSymlinks(launch.Command[0])
	if info, err := os.Stat(program); err == nil {
		entry.stamp = hash(program, info.Size(), info.ModTime().UnixNano())
	}
	return entry
}

func (e versionEntry) read() string {
	line, _ := text.ReadFile(e.path, text.MB)
	if version, ok := strings.CutPrefix(line, e.stamp+" "); ok {
		return strings.TrimSpace(version)
	}
	return ""
}

func (e versionEntry) write(version string) {
	if version != e.read() {
		_ = atomicfile.Write(e.path, []byte(e.stamp+" "+version+"\n")) // without it, a later turn asks again
	}
}

// refresh asks the program for its version, and stores the answer.
func (e versionEntry) refresh(ctx context.Context, launch Launch) string {
	version, err := launch.Version(ctx)
	if err == nil {
		e.write(version)
	}
	return version
}

// A versionWatcher calls found with the first version that the harness reports.
type versionWatcher struct {
	Watcher
	parse func(line []byte) string
	found func(version string)

	mu      sync.Mutex
	version string
}

func (w *versionWatcher) Log(line []byte) {
	w.Watcher.Log(line)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.version != "" {
		return
	}
	w.version = text.Line(w.parse(line), 40)
	if w.version != "" {
		w.found(w.version)
	}
}

func (w *versionWatcher) reported() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.version != ""
}
