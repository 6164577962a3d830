package workspace

import "slices"

// A commitWriter makes the new commits of a replay, one on top of the other.
type commitWriter struct {
	*replay
	title     string
	sign      bool
	tip, tree string
	written   []string
	waiting   []conflictingWork
}

// A conflictingWork is the work of a dependency, with the files in which it conflicts. It
// lands as a commit of its own, in which those files are as a later commit resolved them.
type conflictingWork struct {
	commits   []taskCommit
	tree      string
	conflicts []string
}

// add makes one commit that stands for the task's commits, and has the files of tree. The
// work that waited for its conflicts to be resolved comes first.
func (w *commitWriter) add(commits []taskCommit, tree string) error {
	for _, earlier := range w.waiting {
		resolved, err := w.resolve(earlier, tree)
		if err != nil {
			return err
		}
		if err := w.commit(earlier.commits, resolved); err != nil {
			return err
		}
	}
	w.waiting = nil
	return w.commit(commits, tree)
}

// resolve returns the files of earlier, with those that conflict taken from the tree later.
func (w *commitWriter) resolve(earlier conflictingWork, later string) (string, error) {
	marked, err := w.markedFiles(earlier.tree)
	if err != nil {
		return "", err
	}
	deltas, err := w.git.diffTrees(earlier.tree, later)
	if err != nil {
		return "", err
	}
	edit := treeEdit{base: earlier.tree}
	for _, d := range deltas {
		if slices.Contains(earlier.conflicts, d.Path) || slices.Contains(marked, d.Path) {
			edit.set(d.Path, d.new)
		}
	}
	return edit.write(w.git)
}

// commit does nothing if no file would change. It keeps the task's own commit where that fits as it is.
func (w *commitWriter) commit(commits []taskCommit, tree string) (err error) {
	last, message := commits[len(commits)-1], joinMessages(commits, w.squash, w.title)
	switch {
	case tree == w.tree:
		return nil
	case !w.sign && tree == last.tree && message == last.message && slices.Equal(last.parents, []string{w.tip}):
		w.tip = last.id
	default:
		if w.tip, err = w.git.withEnv(commits[0].author...).commitTree(tree, message, w.sign, w.tip); err != nil {
			return err
		}
	}
	w.tree, w.written = tree, append(w.written, w.tip)
	return nil
}
