package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
)

// A CheckResult is how a check command ended.
type CheckResult struct {
	Passed bool `json:"passed"`
	// Cause is the line of its output that shows a fault of the environment, if any.
	Cause string `json:"cause,omitempty"`
}

// Baseline returns the result of a check command on the commit that the task began
// with. It calls check to find that out, the first time that it is asked.
func (c *Checkout) Baseline(command string, check func() (CheckResult, error)) (result CheckResult, err error) {
	key := hashText(command) // the command may hold a token
	if known, ok := c.Baselines[key]; ok {
		return known, nil
	}
	err = c.WithCommit(c.Parts[0].Start, func() error {
		result, err = check()
		return err
	})
	if err != nil {
		return result, err
	}
	if c.Baselines == nil {
		c.Baselines = map[string]CheckResult{}
	}
	c.Baselines[key] = result
	return result, c.save()
}

// WithCommit calls use with another commit checked out in the worktree, and then checks
// out the branch again. A check has to run there, since only the worktree has what
// the setup command and the agent installed. The caller must have called Commit.
func (c *Checkout) WithCommit(commit string, use func() error) error {
	c.TemporaryCommit = commit
	if err := c.save(); err != nil {
		return err
	}
	err := c.useTemporaryCommit(use)
	return cmp.Or(c.restoreBranch(), err)
}

func (c *Checkout) useTemporaryCommit(use func() error) error {
	if err := c.switchFiles(c.Tip, c.TemporaryCommit); err != nil {
		return err
	}
	if err := c.top().uninterruptible().do("update-ref", "--no-deref", "-m", "handoff: check", "HEAD", c.TemporaryCommit); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o777); err != nil { // the commit may have no file in it
		return err
	}
	return use()
}

func (c *Checkout) restoreBranch() error {
	defer func(ctx context.Context) { c.ctx = ctx }(c.ctx)
	c.ctx = context.WithoutCancel(c.ctx)
	// If a command was killed here, someone may have worked in the folder since.
	if err := c.keepAllFiles(); err != nil {
		return err
	}
	if err := c.switchFiles(c.TemporaryCommit, c.Tip); err != nil {
		return err
	}
	if err := c.moveBranch(c.Tip); err != nil {
		return err
	}
	if err := c.MarkGenerated(nil, false); err != nil {
		return err
	}
	c.TemporaryCommit = ""
	return errors.Join(os.MkdirAll(c.Dir, 0o777), c.save())
}

// switchFiles changes the index and the files from one commit to another. It keeps
// what a setup command changed in tracked files, unless that is in the way.
func (c *Checkout) switchFiles(from, to string) error {
	r := c.top()
	removeStaleLock(r)
	g := r.uninterruptible()
	if err := g.do("update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"); err != nil {
		return err
	}
	if g.do("diff-index", "--cached", "--quiet", from) == nil && g.do("read-tree", "-m", "-u", from, to) == nil {
		return nil
	}
	return g.do("read-tree", "--reset", "-u", to)
}
