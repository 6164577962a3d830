package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/refusal"
)

// CreateOptions say where a new worktree goes, and which files it starts with.
type CreateOptions struct {
	Dir     string // a folder of the user's checkout
	Path    string // must not exist
	Name    string // see Worktree
	Task    string // names its branch
	Objects string // the task's folder for snapshots

	// By default it starts from the user's files as they are. Base makes it start
	// from a commit instead, and Parent from another worktree's files.
	Base   string
	Parent *Checkout
	// After makes it start from the merged work of other tasks.
	After []EarlierTask
	// LandedOn is the branch that has the task's earlier work. It serves as Base,
	// unless the user has it checked out or it is gone.
	LandedOn string
	// TaskFiles lists the absolute paths of files whose uncommitted changes are the
	// task's own work, and not the user's. TaskMessage describes them.
	TaskFiles   []string
	TaskMessage string
	// Later leaves checking out the files to the first Open, unless that would lose something.
	Later bool

	noLFSDownloads bool // see record
}

// Created is a new worktree, with what the user should be told of it.
type Created struct {
	Worktree
	Branch string
	Onto   string // the branch that it lands on by default, if any
	// Uncommitted is the commit that holds the user's uncommitted work, if any.
	Uncommitted string
	Note        string // for the agent
	// LeftOut names the untracked files that were too large or too many to include.
	LeftOut []string
}

// UncommittedWarning tells the user of c.Uncommitted.
func (c Created) UncommittedWarning() string {
	return fmt.Sprintf("branch %s holds your uncommitted work, in commit %.12s, which will never land", c.Branch, c.Uncommitted)
}

// UncommittedNote tells an agent of the commit with the user's uncommitted work, if there is one.
func (rec record) UncommittedNote() string {
	if top := rec.Parts[0]; top.Start != top.Base {
		return fmt.Sprintf("Commit %.12s on this branch holds the user's uncommitted work. It is not part of your task: do not amend or undo it.", top.Start)
	}
	return ""
}

// uncommittedMessage is the message of the commit that holds the user's uncommitted work.
const uncommittedMessage = "Uncommitted work from before the task (handoff never lands this)"

// Create makes a worktree on a new branch. It changes none of the user's files,
// nor their index or HEAD.
func Create(ctx context.Context, o CreateOptions) (Created, error) {
	w, err := locateWorktree(ctx, o)
	if err != nil {
		return Created{}, err
	}
	return w.Create(ctx, o)
}

func locateWorktree(ctx context.Context, o CreateOptions) (Worktree, error) {
	found, within, err := locate(ctx, o.Dir)
	if err != nil {
		return Worktree{}, err
	}
	if found == nil {
		return Worktree{}, refusal.Errorf("%s is %w, so it can have no worktree\nRun `git init` there, or leave out --worktree.", o.Dir, ErrNoRepository)
	}
	return Worktree{Path: o.Path, Dir: filepath.Join(o.Path, within), Origin: found.root, Name: o.Name}, nil
}

// Create makes a worktree that was deferred. It ignores o's Dir, Path and Name.
func (w Worktree) Create(ctx context.Context, o CreateOptions) (Created, error) {
	c, err := w.newCheckout(ctx, o.Objects)
	if err != nil {
		return Created{}, err
	}
	user, err := openUsers(ctx, w.Origin, c.objects)
	if err != nil {
		return Created{}, err
	}
	if err := c.removeIncomplete(); err != nil {
		return Created{}, err
	}
	if atomicfile.Exists(w.Path) {
		return Created{}, fmt.Errorf("%s is in the way of a new worktree\nMove it aside.", w.Path)
	}
	if err := c.chooseNames(user, o.Task); err != nil {
		return Created{}, err
	}
	c.NoLFSDownloads = o.noLFSDownloads
	b := &builder{Checkout: c, options: o, user: user}
	if err := b.findStart(); err != nil {
		return Created{}, err
	}
	if err := b.fill(); err != nil {
		c.ctx = context.WithoutCancel(ctx)
		return Created{}, errors.Join(err, c.Delete())
	}
	created := Created{Worktree: c.Worktree, Branch: c.Branch, Onto: c.Onto, LeftOut: b.leftOut, Note: c.UncommittedNote()}
	if top := c.Parts[0]; top.Start != top.Base {
		created.Uncommitted = top.Start
	}
	return created, nil
}

// chooseNames names the branch and the refs. Another home may have used the same ids.
func (c *Checkout) chooseNames(r *repository, task string) error {
	taken, err := r.words("for-each-ref", "--format=%(refname)", "refs/heads/handoff", "refs/handoff/"+c.name()+"*/start")
	if err != nil {
		return err
	}
	if slices.Contains(taken, "refs/heads/handoff") {
		return refusal.Errorf("git cannot have both a branch handoff and a branch handoff/%s\nRename yours with `git branch -m handoff NAME`.", task)
	}
	unused := func(name, suffix string) string {
		candidate := name
		for n := 2; slices.Contains(taken, candidate+suffix); n++ {
			candidate = fmt.Sprintf("%s-%d", name, n)
		}
		return candidate
	}
	c.Branch = strings.TrimPrefix(unused("refs/heads/handoff/"+task, ""), "refs/heads/")
	c.Refs = unused("refs/handoff/"+c.name(), "/start")
	return nil
}

// A builder makes one worktree.
type builder struct {
	*Checkout
	options CreateOptions
	user    *repository
	// model is the checkout whose files the new one must match, byte for byte. It is
	// nil when the worktree starts from a commit.
	model   *repository
	nested  []nestedScan // the user's
	leftOut []string
}
