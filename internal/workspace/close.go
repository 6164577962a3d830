package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"handoff/internal/plumbing/atomicfile"
)

// keepAllFiles keeps the worktree's HEAD and its uncommitted files under a ref.
func (c *Checkout) keepAllFiles() error {
	top := c.Parts[0]
	s, err := c.top().scanOwnFiles("", nil)
	if err != nil {
		return err
	}
	commit, err := c.commitFiles(top, s, LeftoverMessage)
	if err != nil || commit == c.Tip || commit == c.TemporaryCommit {
		return err
	}
	return c.keep(top, commit)
}

// Recovery says how to get a discarded worktree's work back.
type Recovery struct {
	Ref string // the task's commits, with all that was uncommitted
	// NestedPatch names the patch of the edits inside submodules, if there were any.
	NestedPatch string
	LeftBehind  []string // see Checkout.LeftBehind
	Ignored     []string // the ignored paths that the agent wrote, which are not kept
}

// Discard closes the worktree without landing it. Its work stays under refs until Delete.
func (c *Checkout) Discard() (Recovery, error) {
	err := c.Commit(LeftoverMessage, true)
	if _, rebasing := errors.AsType[*UnfinishedError](err); rebasing {
		err = c.commitDuringRebase()
	}
	if err != nil {
		return Recovery{}, err
	}
	recovery := Recovery{Ref: c.Refs + "/tip", Ignored: c.IgnoredPaths()}
	if recovery.LeftBehind, err = c.LeftBehind(); err != nil {
		return Recovery{}, err
	}
	all, err := c.currentWork()
	if err != nil {
		return Recovery{}, err
	}
	if err := c.keepNestedEdits(all[1:]); err != nil {
		return Recovery{}, err
	}
	if c.NestedChanges != nil {
		recovery.NestedPatch = c.nestedPatch()
	}
	c.Upstream = all[0].upstream
	c.ctx = context.WithoutCancel(c.ctx)
	return recovery, c.close(Discarded)
}

// commitDuringRebase is Commit for a worktree that is about to go. The commits that
// were still to be rebased count as left behind.
func (c *Checkout) commitDuringRebase() error {
	if err := c.top().do("rebase", "--quit"); err != nil {
		if err := c.top().do("am", "--quit"); err != nil {
			return err
		}
	}
	return c.Commit(LeftoverMessage, true)
}

func (c *Checkout) nestedPatch() string { return c.Refs + "/submodules:edits.patch" }

// keepNestedEdits keeps the edits inside nested repositories as one patch under a ref
// of the top repository, since the user may have no repository for them.
func (c *Checkout) keepNestedEdits(nested []partWork) error {
	changes, err := c.changesIn(nested)
	if err != nil || changes == nil {
		return err
	}
	var patch strings.Builder
	if err := c.writePatches(&patch, nested); err != nil {
		return err
	}
	r := c.top()
	blob, err := r.line(patch.String(), "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return err
	}
	tree, err := r.line(modeRegular+" blob "+blob+"\tedits.patch\n", "mktree")
	if err != nil {
		return err
	}
	commit, err := r.commitTree(tree, "Edits inside submodules", false)
	if err != nil {
		return err
	}
	c.NestedChanges = changes
	return r.do("update-ref", c.Refs+"/submodules", commit)
}

// close records the outcome first, so that a killed command leaves no worktree that
// looks usable but is half removed.
func (c *Checkout) close(outcome Outcome) error {
	c.Outcome = outcome
	if err := c.save(); err != nil {
		return err
	}
	return c.remove()
}

// remove moves the worktree's folder to the trash, and deletes its branch and git's
// note of it. It may be repeated.
func (c *Checkout) remove() error {
	if c.Removed {
		return nil
	}
	if err := c.moveToTrash(); err != nil {
		return err
	}
	for _, p := range c.Parts {
		// Git may have given the name to another worktree since.
		if p.GitDir != "" && p.GitDir != p.Store && !atomicfile.Exists(readPointer(p.GitDir, "gitdir", "")) {
			if err := removeTree(p.GitDir); err != nil {
				return err
			}
		}
	}
	if err := c.deleteBranch(); err != nil {
		return err
	}
	c.Removed = true
	return c.save()
}

// deleteBranch deletes the task's branch, unless someone has moved it or checked it out.
func (c *Checkout) deleteBranch() error {
	r := c.top()
	if tip, err := r.findCommit("refs/heads/" + c.Branch); err != nil || tip != c.Tip {
		return err
	}
	if checkout, err := c.findCheckout(c.Branch); err != nil || checkout != nil {
		return err
	}
	return r.uninterruptible().do("update-ref", "-d", "refs/heads/"+c.Branch, c.Tip)
}

func trashIn(worktrees string) string { return filepath.Join(worktrees, ".trash") }

// EmptyTrash deletes the folders of the closed worktrees in the folder worktrees.
// That can take much longer than closing them.
func EmptyTrash(worktrees string) (err error) {
	entries, _ := os.ReadDir(trashIn(worktrees)) // there may be none
	for _, entry := range entries {
		err = errors.Join(err, removeTree(filepath.Join(trashIn(worktrees), entry.Name())))
	}
	return err
}

// HasUnsavedWork reports whether the worktree holds work that was neither landed,
// applied nor discarded.
func (c *Checkout) HasUnsavedWork() (bool, error) {
	if c.IsClosed() {
		return false, nil
	}
	if err := c.Commit(LeftoverMessage, false); err != nil {
		return true, err
	}
	if left, err := c.LeftBehind(); err != nil || left != nil {
		return true, err
	}
	all, err := c.currentWork()
	if err != nil {
		return true, err
	}
	// Apply has named the ignored paths, so the user has had the chance to take them.
	if c.IgnoredPaths() != nil && all[0].Applied != c.Tip {
		return true, nil
	}
	for _, w := range all {
		from, err := c.after(w.part, w.work, w.Applied, w.destination)
		if err != nil {
			return true, err
		}
		if from != w.to && (w.Path != "" || !c.hasLanded()) {
			return true, nil
		}
	}
	return false, nil
}

// hasLanded reports whether the branch that the task began on is known to have its work.
func (c *Checkout) hasLanded() bool {
	b, err := c.findBranch("")
	if err != nil {
		return false
	}
	r, err := c.newReplay(b)
	if err != nil {
		return false
	}
	arrived, _ := r.hasArrived(c.Tip)
	return arrived
}

// Delete removes the worktree with all of its refs and its record.
func (c *Checkout) Delete() error {
	c.Outcome = cmp.Or(c.Outcome, Discarded)
	if err := c.remove(); err != nil {
		return err
	}
	for _, p := range c.Parts {
		if p.Discovered || !atomicfile.Exists(p.Store) {
			continue
		}
		r := c.repo(p)
		deletions, err := r.output("", "for-each-ref", "--format=delete %(refname)", c.Refs)
		if err != nil {
			return err
		}
		if _, err := r.output(deletions, "update-ref", "--stdin"); err != nil {
			return err
		}
	}
	return c.Forget()
}

// Forget removes handoff's own files about a worktree, and empties the trash. It is
// all that is left to do when the repository is gone.
func (w Worktree) Forget() error {
	return errors.Join(os.RemoveAll(w.recordPath()), os.RemoveAll(w.oldLedgerPath()), os.RemoveAll(w.lockPath()), EmptyTrash(filepath.Dir(w.Path)))
}

// moveToTrash takes the worktree's folder away in one step, if there is one.
func (c *Checkout) moveToTrash() error {
	if !atomicfile.Exists(c.Path) {
		return nil
	}
	trash := trashIn(filepath.Dir(c.Path))
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	_ = os.Chmod(c.Path, 0o700) // moving a folder needs the right to write it
	return os.Rename(c.Path, filepath.Join(trash, uuid.NewString()))
}
