package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// This file is what work on a host needs beside an export and an import.

// OutgoingInProgress is Outgoing for the files as they are, while an agent may be at work. It
// is for a worktree that is only viewed.
func (c *Checkout) OutgoingInProgress() (*Outgoing, error) {
	tip, err := c.currentTip(c.Parts[0])
	if err != nil {
		return nil, err
	}
	c.pretendTip(tip)
	return c.Outgoing()
}

// pretendTip makes a worktree that is only viewed show a commit in place of its files.
func (c *Checkout) pretendTip(commit string) { c.TemporaryCommit, c.Tip = c.Tip, commit }

// Preview makes a worktree that is only viewed show the work, as if it had joined.
func (in *Incoming) Preview(c *Checkout) error {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return err
	}
	local, err := c.findLocalEdits(user)
	if err != nil {
		return err
	}
	tip, err := local.with(in.Tip)
	c.pretendTip(tip)
	return err
}

// OutgoingBranch returns the tip of the branch that the work lands on, or of the one named onto.
func (c *Checkout) OutgoingBranch(onto string) (*Outgoing, error) {
	b, err := c.findBranch(onto)
	if err != nil {
		return nil, err
	}
	return c.outgoingCommit(cmp.Or(b.start, c.Parts[0].Base), b.name)
}

// OutgoingLanding returns the commit that Land is checking.
func (c *Checkout) OutgoingLanding() (*Outgoing, error) {
	return c.outgoingCommit(c.TemporaryCommit, "")
}

func (c *Checkout) outgoingCommit(commit, branch string) (*Outgoing, error) {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return nil, err
	}
	return &Outgoing{Origin: user.root, repo: user, Commits: Commits{Base: commit, Start: commit, Tip: commit, Onto: branch, Dir: "."}}, nil
}

// IsLandingFilesOf reports whether the commit that Land is checking has the same files as another.
func (c *Checkout) IsLandingFilesOf(commit string) bool {
	trees, err := c.top().words("rev-parse", c.TemporaryCommit+"^{tree}", commit+"^{tree}")
	return err == nil && len(slices.Compact(trees)) == 1
}

// SetBranch points the branch that the work names to its tip. It is for a repository that
// handoff keeps, which has no files.
func (in *Incoming) SetBranch() error { return in.repo.do("update-ref", "refs/heads/"+in.Onto, in.Tip) }

// KeepImport makes the work's commits reachable until the task is pruned.
func (c *Checkout) KeepImport(in *Incoming) error { return c.keep(c.Parts[0], in.Tip) }

// TipSnapshot returns the files of the worktree's last commit.
func (c *Checkout) TipSnapshot() Snapshot { return c.spanOf(c.Tip, c.Tip).After }

// MarkApplied records that the user has the worktree's last commit, on another machine.
func (c *Checkout) MarkApplied() error {
	c.Parts[0].Applied = c.Tip
	return c.save()
}

// CommitFinished is Commit for the changes since the last run. It does nothing while a merge
// or a rebase is unfinished.
func (c *Checkout) CommitFinished() error {
	err := c.Commit(LeftoverMessage, false)
	if _, unfinished := errors.AsType[*UnfinishedError](err); unfinished {
		return nil
	}
	return err
}

// replace is Join in a repository that handoff keeps. There the sender's worktree is the
// real one, so this one becomes like it, even if the task has begun again from another commit.
func (in *Incoming) replace(c *Checkout) (a Arrival, err error) {
	top, before := c.Parts[0], c.Tip
	if before == in.Tip && top.Start == in.Start && top.Base == in.Base {
		return Arrival{Span: c.spanOf(before, before)}, nil // the agent may yet finish a merge that it left
	}
	if isOwn, _ := c.top().contains(in.Tip, before); !isOwn && top.Applied != before {
		a.Warnings = []string{fmt.Sprintf("Work that was never sent back has been replaced. It is commit %.12s in %s.", before, c.Origin)}
	}
	if operation := c.top().operation(); operation != "" {
		if err := c.top().do(operation, "--quit"); err != nil {
			return a, err
		}
	}
	if err := errors.Join(c.keep(top, before, in.Tip, top.Start), in.setStart(c)); err != nil {
		return a, err
	}
	top.Applied, c.Inherited, c.Onto = "", "", in.Onto
	c.TemporaryCommit, c.Tip = before, in.Tip // if this is killed, the next command checks out the new Tip
	if err := c.save(); err != nil {
		return a, err
	}
	a.Span = c.spanOf(before, in.Tip)
	return a, c.restoreBranch()
}
