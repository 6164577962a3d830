package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/plumbing/parallel"
)

// Glob returns the paths under root that match any of the patterns. Root need not exist,
// and wildcards in it are not expanded.
func Glob(root string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(root), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

// ListSessions calls describe for each path, in parallel, and returns the sessions for which it
// returns true, newest first.
func ListSessions(paths []string, describe func(path string) (Session, bool)) []Session {
	sessions := make([]Session, len(paths))
	parallel.Each(len(paths), func(i int) {
		if s, ok := describe(paths[i]); ok {
			sessions[i] = s
		}
	})
	sessions = slices.DeleteFunc(sessions, func(s Session) bool { return s.Path == "" })
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return sessions
}
