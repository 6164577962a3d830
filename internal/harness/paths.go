package harness

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Resolve makes a path from a transcript absolute against dir, where it can.
func Resolve(dir, path string) string {
	if path == "" || isAbs(path) || !isAbs(dir) {
		return path
	}
	return filepath.Join(dir, path)
}

// isAbs knows the paths of every system, since a transcript may come from any.
func isAbs(path string) bool {
	return strings.IndexAny(path, `/\`) == 0 || len(path) > 2 && (path[1:3] == `:\` || path[1:3] == ":/")
}

// Within returns the test of whether a session's folder is dir, by its name or
// by where its links lead. Every folder passes if dir is empty.
func Within(dir string) func(sessionDir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	return func(sessionDir string) bool {
		return dir == "" || sessionDir != "" && (filepath.Clean(sessionDir) == filepath.Clean(dir) || filepath.Clean(sessionDir) == resolved)
	}
}

// SameFolder refuses a session that was begun outside the launch's folder, for a
// harness that would go on working there.
func (l Launch) SameFolder(s Session) error {
	if Within(l.Dir)(s.Dir) {
		return nil
	}
	return fmt.Errorf("session %s can only go on in %s\nRun it there, or start a new run with `--from %[1]s`.", s.ID, s.Dir)
}
