package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
)

// A branch is one of the user's, on which a task is to land.
type branch struct {
	name string
	tip  string // empty if it does not exist yet
	// start is the commit that the work goes on: the tip, or for a new branch that of
	// the branch that the task began on. It is empty in a repository with no commit.
	start string
}

var errBranchMoved = errors.New("the branch moved during the landing")

func (c *Checkout) findBranch(onto string) (b branch, err error) {
	r := c.top()
	b.name = strings.TrimPrefix(cmp.Or(onto, c.Onto), "refs/heads/")
	switch {
	case b.name == "":
		return b, refusal.Errorf("the task began on no branch\nName one with --onto BRANCH.")
	case b.name == c.Branch:
		return b, refusal.Errorf("%s is the task's own branch\nName another with --onto BRANCH.", b.name)
	case onto != "" && (b.name == "HEAD" || b.name[0] == '-' || r.do("check-ref-format", "refs/heads/"+b.name) != nil):
		return b, refusal.Errorf("%q cannot name a branch\nSee `git help check-ref-format`.", onto)
	}
	if b.tip, err = r.findCommit("refs/heads/" + b.name); err != nil || b.tip != "" {
		b.start = b.tip
		return b, err
	}
	if b.start, err = r.findCommit("refs/heads/" + cmp.Or(c.Onto, b.name)); err != nil || b.start != "" {
		return b, err
	}
	base := c.Parts[0].Base
	if empty, err := r.emptyCommit(); err != nil || base == empty {
		return b, err
	}
	if onto == "" {
		return b, refusal.Errorf("branch %s, which the task began on, is gone\nName another with --onto BRANCH.", b.name)
	}
	b.start = base
	return b, nil
}

// findCheckout returns the working tree that has a branch checked out, or nil.
func (c *Checkout) findCheckout(name string) (*repository, error) {
	fields, err := c.top().list("worktree", "list", "--porcelain", "-z")
	root := ""
	for _, field := range fields {
		if dir, ok := strings.CutPrefix(field, "worktree "); ok {
			root = dir
		}
		if root == c.Parts[0].Store { // git reports the git folder as the top of a submodule
			root = c.Origin
		}
		isRebasing := field == "detached" && rebasingBranch(readPointer(root, ".git", filepath.Join(root, ".git"))) == name
		if (field == "branch refs/heads/"+name || isRebasing) && atomicfile.Exists(root) {
			return openUsers(c.ctx, root, c.objects)
		}
	}
	return nil, err
}

// A usersCheckout is a working tree whose branch can be fast-forwarded.
type usersCheckout struct {
	*repository
	// These list the files that hold an uncommitted copy of the task's own work, by
	// whether the task keeps or deletes them.
	copies, deletedCopies []string
}

// checkUsersCheckout returns the working tree that has b checked out, or nil. It
// refuses to move that to a commit if something of the user's is in the way.
func (c *Checkout) checkUsersCheckout(b branch, commit string) (*usersCheckout, error) {
	r, err := c.findCheckout(b.name)
	if r == nil || err != nil {
		return nil, err
	}
	if operation := r.operation(); operation != "" {
		return nil, fmt.Errorf("a %s is in progress in %s\nFinish or abort it, or land on another branch with --onto.", operation, r.root)
	}
	lock := filepath.Join(r.gitDir, "index.lock")
	if !waitUntilGone(lock) {
		return nil, fmt.Errorf("the index is locked by %s\nWait for the git that is running, or remove the file if none is.", lock)
	}
	current := cmp.Or(b.tip, c.Parts[0].Base)
	deltas, err := r.diffTrees(current, commit)
	if err != nil {
		return nil, err
	}
	edits, err := r.uncommittedVersions(current, deltas)
	if err != nil {
		return nil, err
	}
	top := c.Parts[0]
	applied, err := r.diffTrees(top.Start, cmp.Or(top.Applied, top.Start))
	if err != nil {
		return nil, err
	}
	uncommitted, err := r.diffTrees(top.Base, top.Start)
	if err != nil {
		return nil, err
	}
	tasks, users, removed := byPath(applied), byPath(uncommitted), map[string]bool{}
	for _, d := range deltas {
		removed[d.Path] = d.Kind == Deleted
	}
	checkout, files := &usersCheckout{repository: r}, newDisk(r.root)
	var inTheWay []string
	for _, d := range deltas {
		isUsersOwn := func(v version) bool { return v != d.new && (v != tasks[d.Path].new || users[d.Path].Path != "") }
		switch {
		case slices.ContainsFunc(edits[d.Path], isUsersOwn), d.Kind == Added && d.new.mode != modeOpaque && files.isObstructed(d.Path, removed):
			inTheWay = append(inTheWay, d.Path)
		case edits[d.Path] != nil && d.Kind == Deleted:
			checkout.deletedCopies = append(checkout.deletedCopies, d.Path)
		case edits[d.Path] != nil:
			checkout.copies = append(checkout.copies, d.Path)
		}
	}
	if inTheWay != nil {
		return nil, fmt.Errorf("your uncommitted changes to %s are in the way\nCommit or stash them, or land on another branch with --onto.", NameFiles(inTheWay))
	}
	return checkout, nil
}

// uncommittedVersions returns the versions that differ from the commit head, on disk
// or in the index, at the paths of deltas.
func (r *repository) uncommittedVersions(head string, deltas []delta) (map[string][]version, error) {
	base, _, err := treesOf(r.git, deltas)
	if err != nil {
		return nil, err
	}
	onDisk, err := r.versionsOnDisk(base, deltas)
	if err != nil {
		return nil, err
	}
	edited, err := r.diffTrees(base, onDisk)
	if err != nil {
		return nil, err
	}
	staged, err := r.readDeltas("diff-index", "--cached", "--ita-invisible-in-index", head)
	versions := map[string][]version{}
	for _, d := range append(edited, staged...) {
		versions[d.Path] = append(versions[d.Path], d.new)
	}
	return versions, err
}

// fastForward moves a branch to a commit, and its working tree with it if it has one.
func (c *Checkout) fastForward(b branch, commit string) error {
	if now, err := c.top().findCommit("refs/heads/" + b.name); err != nil || now != b.tip {
		return cmp.Or(err, errBranchMoved)
	}
	checkout, err := c.checkUsersCheckout(b, commit)
	if err != nil {
		return err
	}
	if checkout == nil {
		return c.top().uninterruptible().do("update-ref", "-m", "handoff: land", "refs/heads/"+b.name, commit, b.tip)
	}
	g := checkout.uninterruptible().withEnv("GIT_REFLOG_ACTION=handoff land", "GIT_LITERAL_PATHSPECS=1")
	// Git accepts a changed file only if it is staged, and already as it will be.
	if err := g.forPaths(checkout.deletedCopies, "rm", "--quiet", "--force", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return err
	}
	if err := g.forPaths(checkout.copies, "restore", "--source="+commit, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return err
	}
	return g.withConfig("branch."+b.name+".mergeOptions", "").do("merge", "--quiet", "--ff-only", "--no-autostash", "--no-verify-signatures", commit)
}
