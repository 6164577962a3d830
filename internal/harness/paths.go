package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/paths"
)

// ResolvePath joins a relative path from a transcript to dir, if dir is absolute.
func ResolvePath(dir, path string) string {
	if path == "" || isAbs(path) || !isAbs(dir) {
		return path
	}
	return filepath.Join(dir, path)
}

// isAbs recognizes both Unix and Windows paths, because a transcript may come from either.
func isAbs(path string) bool {
	return strings.IndexAny(path, `/\`) == 0 || paths.IsWindows(path)
}

// DirMatcher returns a function that reports whether a session's folder is dir, either as
// written or with dir's symbolic links resolved. If dir is empty, every folder matches.
func DirMatcher(dir string) func(sessionDir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	return func(sessionDir string) bool {
		return dir == "" || sessionDir != "" && (paths.Same(sessionDir, dir) || paths.Same(sessionDir, resolved))
	}
}

// LastDir returns the folder of a session that began in first and moved to last. That is
// last, unless only first still exists, as after a worktree was removed.
func LastDir(first, last string) string {
	exists := func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	}
	if last == "" || last != first && !exists(last) && exists(first) {
		return first
	}
	return last
}

// CheckSameDir returns an error if the session was started in a folder other than the
// launch's. It is for a harness that would keep working in the original folder.
func (l Launch) CheckSameDir(s Session) error {
	if DirMatcher(l.Dir)(s.Dir) {
		return nil
	}
	return fmt.Errorf("session %s can only go on in %s\nRun it there, or start a new run with `--from %[1]s`.", s.ID, s.Dir)
}
