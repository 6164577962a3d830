package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A version is what a tree holds at one path.
type version struct{ mode, id string }

func (v version) isRegular() bool { return v.mode == modeRegular || v.mode == modeExecutable }

// A treeEdit makes a tree from another, in a temporary index.
type treeEdit struct {
	base    string            // empty for no files
	entries []string          // in the form of `update-index --index-info`
	read    []string          // the paths to take from the working tree
	grafts  map[string]string // the trees to place, by folder
}

func (e *treeEdit) set(path string, v version) {
	e.entries = append(e.entries, fmt.Sprintf("%s %s\t%s", v.mode, v.id, path))
}

func (e *treeEdit) isEmpty() bool { return len(e.entries)+len(e.read)+len(e.grafts) == 0 }

func (e *treeEdit) write(g git) (tree string, err error) {
	if e.isEmpty() && e.base != "" {
		return g.treeOf(e.base)
	}
	err = e.inIndex(g, func(g git) error {
		tree, err = g.line("", "write-tree", "--missing-ok")
		return err
	})
	return tree, err
}

// inIndex calls use with a git whose index holds the edited tree.
func (e *treeEdit) inIndex(g git, use func(git) error) error {
	dir, err := os.MkdirTemp(g.temp, "index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	g = g.withEnv("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	for _, setting := range []string{"core.splitIndex", "core.sparseCheckout", "core.ignoreStat"} {
		g = g.withConfig(setting, "false")
	}
	if e.base != "" {
		if err := g.do("read-tree", e.base); err != nil {
			return err
		}
	}
	if err := g.forPaths(e.entries, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := g.forPaths(e.read, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	for folder, tree := range e.grafts {
		if err := g.do("read-tree", "--prefix="+folder+"/", tree); err != nil {
			return err
		}
	}
	return use(g)
}

func (g git) treeOf(revision string) (string, error) {
	return g.line("", "rev-parse", "--verify", revision+"^{tree}")
}

// findCommit returns the id of the commit that a revision names, or "".
func (g git) findCommit(revision string) (string, error) {
	return g.lookUp("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// contains reports whether ancestor is commit or one of its ancestors.
func (g git) contains(commit, ancestor string) (bool, error) {
	if commit == ancestor && IsCommitID(commit) {
		return true, nil
	}
	err := g.do("merge-base", "--is-ancestor", ancestor, commit)
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// commitTree makes a commit that no ref points to, and runs no hook. Empty parents
// are ignored. The author is the user, or handoff if git does not know the user.
func (g git) commitTree(tree, message string, sign bool, parents ...string) (string, error) {
	args := []string{"commit-tree", tree, "--no-gpg-sign"}
	if sign {
		args[2] = "--gpg-sign"
	}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	message = strings.TrimSpace(message) + "\n"
	id, err := g.line(message, args...)
	if err != nil && g.do("var", "GIT_COMMITTER_IDENT") != nil {
		return g.asHandoff().line(message, args...)
	}
	return id, err
}

func (g git) asHandoff() git {
	return g.withConfig("user.name", "handoff").withConfig("user.email", "handoff@localhost")
}

// tempCommit wraps a tree for a command that takes only commits. The same tree
// and parent always give the same commit, so repeating it adds no object.
func (g git) tempCommit(tree, parent string) (string, error) {
	const date = "2000-01-01T00:00:00Z"
	return g.asHandoff().withEnv("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).commitTree(tree, "Start", false, parent)
}

// emptyCommit returns a commit with no files, which stands in for the HEAD of a
// repository that has no commit yet.
func (g git) emptyCommit() (string, error) {
	tree, err := g.line("", "mktree")
	if err != nil {
		return "", err
	}
	return g.tempCommit(tree, "")
}

// merge is git's three-way merge of trees. The result is usable only at the paths
// that are not in conflict.
func (g git) merge(base, ours, theirs string) (tree string, conflicts []string, err error) {
	switch {
	case base == theirs || ours == theirs:
		return ours, nil, nil
	case base == ours:
		return theirs, nil, nil
	}
	// Before git 2.40, the base can only be given as a common parent.
	if base, err = g.tempCommit(base, ""); err != nil {
		return "", nil, err
	}
	if ours, err = g.tempCommit(ours, base); err != nil {
		return "", nil, err
	}
	if theirs, err = g.tempCommit(theirs, base); err != nil {
		return "", nil, err
	}
	out, err := g.withConfig("merge.directoryRenames", "false").list("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	if err != nil && (exitCode(err) != 1 || len(out) < 2) {
		return "", nil, err
	}
	for _, name := range out[1:] {
		// Where a file meets a folder, git names the file after its side.
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs))
	}
	return out[0], conflicts, nil
}

// mergePreferringOurs is merge with our version of each path that is in conflict.
func (g git) mergePreferringOurs(base, ours, theirs string) (tree string, conflicts []string, err error) {
	tree, conflicts, err = g.merge(base, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return tree, nil, err
	}
	deltas, err := g.diffTrees(ours, tree)
	if err != nil {
		return "", nil, err
	}
	edit := treeEdit{base: ours}
	for _, d := range deltas {
		if !slices.Contains(conflicts, d.Path) {
			edit.set(d.Path, d.new)
		}
	}
	tree, err = edit.write(g)
	return tree, conflicts, err
}

// copyObjects copies what tree needs, except for what the commit known has.
func copyObjects(to, from git, tree, known string) error {
	revisions := tree + "\n"
	if known != "" {
		revisions += "^" + known + "^{tree}\n"
	}
	pack, err := from.output(revisions, "pack-objects", "--revs", "--stdout", "--quiet", "--window=0")
	if err != nil {
		return err
	}
	_, err = to.output(pack, "unpack-objects", "-q")
	return err
}
