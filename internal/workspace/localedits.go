package workspace

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// localEdits are the user's edits to files marked skip-worktree or assume-unchanged.
// A worktree has them in its commits, and they must not leave the machine. So an export
// holds copies of the commits without them. The same commit always gives the same copy,
// which lets an import tell which commits came back, and put the edits into the new ones.
type localEdits struct {
	repo  *repository
	paths []string // of the marked files
	// base is the user's tree, and edited is the same with only these edits.
	base, edited string
	users        []string          // the revisions whose history is the user's, and is never copied
	start        string            // the worktree's
	copies       map[string]string // by the original commit
}

// findLocalEdits returns the local edits in the worktree's start, and copies its commits.
// An earlier export that lies in the checkout counts as one, or each would hold the last.
func (c *Checkout) findLocalEdits(user *repository) (*localEdits, error) {
	top := c.Parts[0]
	l := &localEdits{repo: user, start: top.Start, users: []string{top.Base, "refs/heads/" + cmp.Or(c.Onto, "HEAD")}, copies: map[string]string{}}
	if top.Start == top.Base {
		return l, nil
	}
	_, unwatched, err := user.trackedFiles()
	if err != nil {
		return nil, err
	}
	uncommitted, err := user.diffTrees(top.Base, top.Start)
	if err != nil {
		return nil, err
	}
	edit := treeEdit{base: top.Base}
	for _, d := range uncommitted {
		if _, found := slices.BinarySearch(unwatched, d.Path); found {
			l.paths = append(l.paths, d.Path)
			edit.set(d.Path, d.new)
		} else if d.Kind == Added && d.new.isRegular() && isExport(filepath.Join(user.root, d.Path)) {
			edit.set(d.Path, d.new)
		}
	}
	if edit.isEmpty() {
		return l, nil
	}
	if l.base, err = user.treeOf(top.Base); err != nil {
		return nil, err
	}
	if l.edited, err = edit.write(user.git); err != nil {
		return nil, err
	}
	commits, err := l.commitsUpTo([]string{top.Start, c.Tip}, l.users) // even if they have been pushed
	if err != nil {
		return nil, err
	}
	return l, l.copyCommits(commits, l.copies, l.remove)
}

// ExportSignature is how the file of an export begins.
const ExportSignature = "handoff-export.json\x00"

func isExport(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(ExportSignature)))) // what cannot be read is no export
	return string(start) == ExportSignature
}

func (l *localEdits) isEmpty() bool { return l.edited == "" }

// without returns the copy of one of the worktree's commits that lacks the edits.
func (l *localEdits) without(commit string) string { return cmp.Or(l.copies[commit], commit) }

// with is the reverse of without, for a commit that was built on such copies.
func (l *localEdits) with(commit string) (string, error) {
	if l.isEmpty() {
		return commit, nil
	}
	originals := map[string]string{}
	for original, copied := range l.copies {
		originals[copied] = original
	}
	commits, err := l.commitsUpTo([]string{commit}, slices.Concat(l.users, []string{"--remotes"}, slices.Collect(maps.Keys(originals))))
	if err != nil {
		return "", err
	}
	err = l.copyCommits(commits, originals, func(tree string) (string, error) {
		tree, _, err := l.repo.mergePreferringOurs(l.base, tree, l.edited)
		return tree, err
	})
	return cmp.Or(originals[commit], commit), err
}

// remove takes the edits out of a tree. Where the agent changed the same lines, the
// whole file goes back to the user's commit.
func (l *localEdits) remove(tree string) (string, error) {
	tree, conflicts, err := l.repo.mergePreferringOurs(l.edited, tree, l.base)
	if err != nil || conflicts == nil {
		return tree, err
	}
	deltas, err := l.repo.diffTrees(l.base, l.edited)
	if err != nil {
		return "", err
	}
	edit := treeEdit{base: tree}
	for _, d := range deltas {
		if slices.Contains(conflicts, d.Path) {
			edit.set(d.Path, d.old)
		}
	}
	return edit.write(l.repo.git)
}

// commitsUpTo lists commits, each after its parents.
func (l *localEdits) commitsUpTo(include, exclude []string) ([]string, error) {
	return l.repo.words(slices.Concat([]string{"rev-list", "--reverse", "--topo-order", "--ignore-missing"}, include, []string{"--not"}, exclude, []string{"--"})...)
}

// copyCommits adds to copies a copy of each commit, with its tree changed and its
// parents replaced by their copies.
func (l *localEdits) copyCommits(commits []string, copies map[string]string, change func(tree string) (string, error)) error {
	for _, commit := range commits {
		raw, err := l.repo.output("", "cat-file", "commit", commit)
		if err != nil {
			return err
		}
		head, message, _ := strings.Cut(raw, "\n\n")
		var kept, signed []string // the lines of the copy's head, without and with a signature
		var tree, parent string
		for line := range strings.SplitSeq(head, "\n") {
			key, value, _ := strings.Cut(line, " ")
			switch key {
			case "tree":
				if tree, err = change(value); err != nil {
					return err
				}
				line = "tree " + tree
			case "parent":
				parent = cmp.Or(copies[value], value)
				line = "parent " + parent
			}
			signed = append(signed, line)
			if slices.Contains([]string{"tree", "parent", "author", "committer", "encoding"}, key) {
				kept = append(kept, line)
			}
		}
		switch {
		case strings.Join(signed, "\n") == head: // nothing changed
		case commit == l.start && tree == l.base: // it held only the edits
			copies[commit] = parent
		default:
			if copies[commit], err = l.repo.line(strings.Join(kept, "\n")+"\n\n"+message, "hash-object", "-w", "-t", "commit", "--stdin"); err != nil {
				return err
			}
		}
	}
	return nil
}
