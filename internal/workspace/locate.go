package workspace

import (
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/paths"
)

// TaskAt returns the task whose worktree holds path, or "" if none does. worktrees is the
// folder that holds all worktrees. It starts no process.
func TaskAt(worktrees, path string) string {
	rest, ok := relativeTo(worktrees, path)
	if !ok || rest == "." {
		return ""
	}
	task, _, _ := strings.Cut(rest, string(filepath.Separator))
	return task
}

// ToOrigin returns the path in the user's checkout that corresponds to one in the
// worktree. ok is false for any other path.
func (w Worktree) ToOrigin(path string) (_ string, ok bool) {
	rest, ok := relativeTo(w.Path, path)
	return filepath.Join(w.Origin, rest), ok
}

// FromOrigin returns the path in the worktree that corresponds to one in the user's
// checkout. ok is false for any other path.
func (w Worktree) FromOrigin(path string) (_ string, ok bool) {
	rest, ok := relativeTo(w.Origin, path)
	_, inWorktree := relativeTo(w.Path, path) // handoff's home may be in the checkout
	return filepath.Join(w.Path, rest), ok && !inWorktree
}

// relativeTo returns path relative to dir, if it is in there. Neither has to exist.
func relativeTo(dir, path string) (rest string, ok bool) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	for parent := path; ; parent = filepath.Dir(parent) {
		if paths.Same(realPath(parent), realPath(dir)) {
			rest, err := filepath.Rel(parent, path)
			return rest, err == nil
		}
		if parent == filepath.Dir(parent) {
			return "", false
		}
	}
}
