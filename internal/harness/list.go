package harness

import (
	"context"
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
// returns true, newest first. If ctx ends, it skips the remaining paths and returns the cause.
func ListSessions(ctx context.Context, paths []string, describe func(path string) (Session, bool)) ([]Session, error) {
	sessions := make([]Session, len(paths))
	parallel.Each(len(paths), func(i int) {
		if ctx.Err() != nil {
			return
		}
		if s, ok := describe(paths[i]); ok {
			sessions[i] = s
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	sessions = slices.DeleteFunc(sessions, func(s Session) bool { return s.Path == "" })
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return sessions, nil
}
