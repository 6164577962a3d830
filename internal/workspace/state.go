package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// namesShown is how many files a sentence names before it counts the rest.
const namesShown = 10

// A State describes a repository without holding its content. The zero State
// stands for a folder that is in none.
type State struct {
	Root   string `json:"root,omitempty"`
	Head   string `json:"head,omitempty"`   // empty before the first commit
	Branch string `json:"branch,omitempty"` // empty when detached
	Files  []File `json:"files,omitempty"`  // those that differ from Head, by path
	// DiffDigest covers the paths, modes and content of Files, staged or not. It is
	// empty if there are none.
	DiffDigest string `json:"diff_digest,omitempty"`
	// RealDir is the path without links of the folder that was described, if it was given with
	// links. Root has none.
	RealDir string `json:"real_dir,omitempty"`
	// Commits is the result of Log, for a caller that needs it. Describe leaves it empty.
	Commits []Commit `json:"commits,omitempty"`
}

// A File is one uncommitted file.
type File struct {
	Path   string `json:"path"`
	Status Kind   `json:"status"`
	// Hash is the SHA-256 of its content, or of its size and time if it is very
	// large. For a nested repository it is the commit; for a deleted file, empty.
	Hash string `json:"hash,omitempty"`
}

// Describe returns the state of the repository that holds dir. It writes nothing.
func Describe(ctx context.Context, dir string) (State, error) {
	r, _, err := locate(ctx, dir)
	if r == nil || err != nil {
		return State{}, err
	}
	s, err := r.scan("")
	if err != nil {
		return State{}, err
	}
	state := State{Root: r.root, Head: s.head, Branch: s.branch}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != filepath.Clean(dir) {
		state.RealDir = resolved
	}
	var digests []string
	s.walk("", func(prefix string, s *scan) {
		for _, f := range s.files {
			state.Files = append(state.Files, File{path.Join(prefix, f.path), f.status, f.hash})
		}
		for _, n := range s.nested {
			if n.status != "" {
				state.Files = append(state.Files, File{path.Join(prefix, n.path), Modified, n.head})
				digests = append(digests, n.path, n.head)
			}
		}
		if len(s.files) > 0 {
			digests = append(digests, prefix, s.digest())
		}
	})
	slices.SortFunc(state.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if len(state.Files) > 0 {
		state.DiffDigest = hashText(digests...)
	}
	return state, nil
}

// Drift says in short sentences how now differs from then; nothing if it does
// not. Files without hashes are compared by path alone.
func (then State) Drift(now State) []string {
	wasRepository := then.Root != "" || then.Head != ""
	switch {
	case !wasRepository && now.Root == "":
		return nil
	case !wasRepository:
		return []string{"The folder is now in a git repository."}
	case now.Root == "":
		return []string{"The folder is no longer in a git repository."}
	}
	var drift []string
	say := func(format string, args ...any) { drift = append(drift, fmt.Sprintf(format, args...)) }
	if then.Root != "" && then.Root != now.Root {
		say("The repository was at %s and is now at %s.", text.Line(then.Root, 200), text.Line(now.Root, 200))
	}
	if then.Branch != now.Branch {
		say("The branch was %s and is now %s.", text.Line(cmp.Or(then.Branch, "detached"), 100), cmp.Or(now.Branch, "detached"))
	}
	if then.Head != now.Head {
		say("HEAD moved from %s to %s.", text.EscapeControls(text.Head(cmp.Or(then.Head, "no commit"), 12)), text.Head(cmp.Or(now.Head, "no commit"), 12))
	}
	previous := map[string]File{}
	for _, f := range then.Files {
		previous[f.Path] = f
	}
	var added, edited []string
	for _, f := range now.Files {
		if old, ok := previous[f.Path]; !ok {
			added = append(added, f.Path)
		} else if old.Hash != f.Hash && (old.Hash != "" || old.Status == Deleted) {
			edited = append(edited, f.Path)
		}
		delete(previous, f.Path)
	}
	if len(edited) > 0 {
		say("Changed again: %s.", NameFiles(edited))
	}
	if len(added) > 0 {
		say("Newly changed: %s.", NameFiles(added))
	}
	if len(previous) > 0 {
		say("Since committed or undone: %s.", NameFiles(slices.Sorted(maps.Keys(previous))))
	}
	if len(drift) == 0 && then.DiffDigest != "" && then.DiffDigest != now.DiffDigest {
		say("The uncommitted changes differ.")
	}
	return drift
}

// NameFiles lists paths on one bounded line.
func NameFiles(paths []string) string {
	var names []string
	for _, p := range paths[:min(len(paths), namesShown)] {
		names = append(names, text.Line(p, 200))
	}
	if rest := len(paths) - len(names); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}
