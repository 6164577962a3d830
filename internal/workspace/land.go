package workspace

import (
	"context"
	"errors"
	"fmt"
)

// LandOptions say where and how a task lands.
type LandOptions struct {
	Onto   string // the branch; by default the one that the task began on
	Squash bool
	Title  string // the task's, for a commit that has no message of its own
	// Check, if it is set, is called with the result checked out in the worktree.
	Check func() error
	// Keep keeps the worktree, for a run that waits to work in it.
	Keep bool
}

// A Landing is what Land did.
type Landing struct {
	Branch  string   `json:"branch"`
	Commit  string   `json:"commit"`  // the branch's tip afterwards
	Commits []string `json:"commits"` // the new ones, oldest first; none if the work was already there
	// Left names what the agent left in the worktree that did not land. If there is
	// any, the worktree is kept.
	Left []string `json:"left,omitempty"`
}

// maxLandings is how often Land starts again because the branch moved during the check.
const maxLandings = 3

// Land replays the task's commits on a branch, checks the result, and fast-forwards
// the branch to it. On any error the branch is as it was, and a conflict is a
// *ConflictError. The worktree is closed afterwards, and its folder is in the trash.
//
// The caller must have called Commit. If Land is killed, landing again finishes the job.
func (c *Checkout) Land(o LandOptions) (Landing, error) {
	if err := c.refuseNestedEdits(); err != nil {
		return Landing{}, err
	}
	lock, err := c.lockRepository()
	if err != nil {
		return Landing{}, err
	}
	defer lock.Close()
	for range maxLandings {
		landing, upstream, err := c.tryLanding(o)
		if errors.Is(err, errBranchMoved) {
			continue
		} else if err != nil {
			return Landing{}, err
		}
		c.ctx = context.WithoutCancel(c.ctx)
		if landing.Left, err = c.afterLanding(landing, upstream, o.Keep); err != nil {
			err = fmt.Errorf("the work is on %s, but its worktree could not be removed: %w", landing.Branch, err)
		}
		return landing, err
	}
	return Landing{}, fmt.Errorf("%w, %d times in a row\nLand again when it is quiet.", errBranchMoved, maxLandings)
}

func (c *Checkout) refuseNestedEdits() error {
	if parts, err := c.checkedOutParts(); err != nil || len(parts) == 1 {
		return err
	}
	all, err := c.currentWork()
	if err != nil {
		return err
	}
	changes, err := c.changesIn(all[1:])
	if err != nil || len(changes) == 0 {
		return err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return fmt.Errorf("edits inside a submodule cannot land: %s\nBring the task's work over with `handoff apply`, and commit it there.", NameFiles(paths))
}

func (c *Checkout) tryLanding(o LandOptions) (landing Landing, upstream string, err error) {
	b, err := c.findBranch(o.Onto)
	if err != nil {
		return landing, "", err
	}
	r, err := c.newReplay(b)
	if err != nil {
		return landing, "", err
	}
	upstream, r.squash = r.upstream, o.Squash
	if err := r.addAll(o.Title); err != nil {
		return landing, "", err
	}
	landing = Landing{Branch: b.name, Commit: r.branch.start, Commits: r.made}
	if landing.Commit == b.tip {
		return landing, upstream, nil
	}
	if o.Check != nil && len(landing.Commits) > 0 {
		if _, err := c.checkUsersCheckout(b, landing.Commit); err != nil { // before the check takes its time
			return landing, "", err
		}
		if err := c.WithCommit(landing.Commit, o.Check); err != nil {
			return landing, "", err
		}
	}
	return landing, upstream, c.fastForward(b, landing.Commit)
}

// afterLanding closes the worktree. If it holds something that did not land, it
// returns that instead. Then, or if keep is set, the worktree starts again from what has landed.
func (c *Checkout) afterLanding(landing Landing, upstream string, keep bool) (left []string, err error) {
	commits, err := c.LeftBehind()
	if err != nil {
		return nil, err
	}
	left = c.IgnoredPaths()
	for _, commit := range commits {
		left = append(left, "commit "+commit[:12])
	}
	c.Onto, c.LastLanding = landing.Branch, &landingRecord{From: c.Tip, To: landing.Commit, Commits: landing.Commits}
	if left == nil && !keep || landing.Commit == "" {
		c.Upstream = upstream
		return nil, c.close(Landed)
	}
	top := c.Parts[0]
	if err := c.keep(top, top.Start, c.Tip); err != nil {
		return nil, err
	}
	// If this is killed, restoreBranch checks out the new Tip.
	c.TemporaryCommit, c.Tip = c.Tip, landing.Commit
	top.Base, top.Start, top.Applied, c.Inherited, c.Baselines = c.Tip, c.Tip, "", "", nil
	c.Dependencies, c.Conflicts = nil, nil
	if err := errors.Join(c.top().do("update-ref", c.Refs+"/start", c.Tip), c.save()); err != nil {
		return nil, err
	}
	return left, c.restoreBranch()
}

// MergeBranch begins a merge of a branch into the worktree, so that the agent sees
// what kept its work from landing there. It returns the files that are in conflict.
func (c *Checkout) MergeBranch(onto string) (name string, conflicts []string, err error) {
	b, err := c.findBranch(onto)
	if err != nil {
		return "", nil, err
	}
	r := c.top()
	if b.start != "" && r.operation() == "" {
		removeStaleLock(r)
		err = r.asHandoff().uninterruptible().do("merge", "--quiet", "--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures",
			"--allow-unrelated-histories", "-m", "Merge "+b.name, b.start)
		if err != nil && r.operation() == "" {
			return "", nil, err
		}
	}
	s, err := r.scanOwnFiles("", nil)
	if err != nil {
		return "", nil, err
	}
	conflicts, err = c.dropUsersConflicts(s, b.start)
	return b.name, conflicts, err
}

// dropUsersConflicts takes the version of the commit merged for each conflict that only
// the user's uncommitted work causes. It returns the others, which are the task's.
func (c *Checkout) dropUsersConflicts(s *scan, merged string) (remaining []string, err error) {
	if s.operation() != "merge" || s.conflicts() == nil {
		return s.conflicts(), nil
	}
	top := c.Parts[0]
	uncommitted, err := s.diffTrees(top.Base, top.Start)
	if err != nil {
		return nil, err
	}
	changed, err := s.diffTrees(top.Start, s.head)
	if err != nil {
		return nil, err
	}
	users, tasks := byPath(uncommitted), byPath(changed)
	var dropped []string
	for _, name := range s.conflicts() {
		if users[name].Path != "" && tasks[name].Path == "" {
			dropped = append(dropped, name)
		} else {
			remaining = append(remaining, name)
		}
	}
	// Git restores a path that the commit lacks only once it is no longer in conflict.
	g := s.uninterruptible().withEnv("GIT_LITERAL_PATHSPECS=1")
	if err := g.forPaths(dropped, "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return remaining, g.forPaths(dropped, "restore", "--source="+merged, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}
