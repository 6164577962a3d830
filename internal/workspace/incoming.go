package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
)

// An Arrival is what imported work did to a worktree.
type Arrival struct {
	Span // the worktree's files before and after
	// Warnings tell what will not work here as it did on the other side.
	Warnings []string
}

// Create makes a worktree of the work. It uses o's Path, Name, Task and Objects.
// fromHere says that the work began in this checkout.
func (in *Incoming) Create(ctx context.Context, o CreateOptions, fromHere bool) (Created, Arrival, error) {
	o.Dir, o.Base = in.repo.root, in.Tip
	if !in.managed { // a host runs its sender's commands anyway
		var err error
		if o.noLFSDownloads, err = in.bringsLFSConfig("HEAD"); err != nil {
			return Created{}, Arrival{}, err
		}
	}
	made, err := Create(ctx, o)
	if err != nil {
		return Created{}, Arrival{}, err
	}
	c, err := made.Open(context.WithoutCancel(ctx), o.Objects)
	if err != nil {
		return Created{}, Arrival{}, err
	}
	defer c.Unlock()
	arrival, err := in.completeWorktree(c, fromHere)
	if err != nil {
		return Created{}, Arrival{}, errors.Join(err, c.Delete())
	}
	if in.Dir != "." && isDir(newDisk(made.Path).stat(in.Dir)) { // a sparse checkout may lack it
		// Git names no tree for a path that leads through a link.
		if kind, _ := in.repo.line("", "cat-file", "-t", in.Tip+":"+in.Dir); kind == "tree" {
			made.Dir = filepath.Join(made.Path, in.Dir)
		}
	}
	return made, arrival, nil
}

// completeWorktree tells a new worktree, which starts at Tip, which part of that is the task's work.
func (in *Incoming) completeWorktree(c *Checkout, fromHere bool) (a Arrival, err error) {
	top := c.Parts[0]
	if err := in.setStart(c); err != nil {
		return a, err
	}
	earlier, err := in.repo.existingCommits(in.Received)
	if err != nil {
		return a, err
	}
	if len(earlier) > 0 { // it may have landed since
		c.Inherited = earlier[len(earlier)-1]
		if err := c.keep(top, c.Inherited); err != nil {
			return a, err
		}
	}
	if top.Applied, err = in.findApplied(c, earlier, fromHere); err != nil {
		return a, err
	}
	if top.Applied != "" {
		if err := c.keep(top, top.Applied); err != nil {
			return a, err
		}
	}
	if a.Warnings, err = in.chooseBranch(c); err != nil {
		return a, err
	}
	if in.Start != in.Base && !in.managed {
		a.Warnings = append(a.Warnings, fmt.Sprintf("Commit %.12s holds uncommitted work that is not the task's. The agent sees it, and `land` and `apply` leave it out.", in.Start))
	}
	a.Warnings = append(a.Warnings, in.missingFilters()...)
	if c.NoLFSDownloads {
		a.Warnings = append(a.Warnings, noLFSDownloadsWarning)
	}
	if !in.managed {
		if err := c.Refilter(&a, cmp.Or(c.Inherited, in.Start), ""); err != nil {
			return a, err
		}
	}
	w := work{from: c.Tip, to: c.Tip}
	if c.Tip != in.Start {
		if w, err = c.workAt(top, c.Tip, ""); err != nil {
			return a, err
		}
	}
	a.Span = c.spanOf(w.from, w.to)
	return a, c.save()
}

// setStart gives a worktree the sender's base and start. The caller saves it.
func (in *Incoming) setStart(c *Checkout) error {
	top := c.Parts[0]
	top.Base, top.Start, c.Baselines = in.Base, in.Start, nil
	return in.repo.do("update-ref", c.Refs+"/start", in.Start)
}

func (c *Checkout) spanOf(before, after string) Span {
	snapshot := func(tree string) Snapshot {
		return Snapshot{Root: realPath(c.Path), Head: c.Tip, Tree: tree, Stores: []string{c.Parts[0].Store}}
	}
	return Span{snapshot(before), snapshot(after)}
}

// findApplied returns the latest of the task's commits whose changes the user's files
// have, or "". They have those of a session that was exported from them.
func (in *Incoming) findApplied(c *Checkout, earlier []string, fromHere bool) (string, error) {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil || in.managed {
		return "", err
	}
	for _, commit := range slices.Backward(append(earlier, in.Tip)) {
		changes, err := user.diffTrees(in.Start, commit)
		if err != nil {
			return "", err
		} else if len(changes) == 0 {
			continue
		}
		before, after, err := treesOf(user.git, changes)
		if err != nil {
			return "", err
		}
		onDisk, err := user.versionsOnDisk(before, changes)
		if err != nil {
			return "", err
		}
		// The user may have gone on editing those files, as long as none is back to what it was.
		edited, err := user.diffTrees(before, onDisk)
		if err != nil {
			return "", err
		}
		if onDisk == after || fromHere && slices.Contains(earlier, commit) && len(edited) == len(changes) {
			return commit, nil
		}
	}
	return "", nil
}

// chooseBranch sets the branch that a new worktree lands on: the sender's, unless this
// clone lacks that and its current branch has the base.
func (in *Incoming) chooseBranch(c *Checkout) (warnings []string, err error) {
	r, current := in.repo, c.Onto
	c.Onto = in.Onto
	if in.managed {
		return nil, nil
	}
	tip, err := r.findCommit("refs/heads/" + in.Onto)
	if err != nil {
		return nil, err
	}
	if tip == "" {
		if hasBase, _ := r.contains("refs/heads/"+current, in.Base); hasBase { // HEAD may be detached
			c.Onto = current
		}
		if c.Onto == current || c.Onto == "" {
			return nil, nil
		}
		return []string{fmt.Sprintf("The task began on branch %s, which this clone lacks. `handoff land RUN --onto %s` makes it.", in.Onto, text.ShellQuote(in.Onto))}, nil
	}
	count, err := r.line("", "rev-list", "--count", in.Base, "^"+tip, "--")
	if err != nil || count == "0" {
		return nil, err
	}
	return []string{fmt.Sprintf("The task builds on %s commit(s) that your %s lacks. They are not its work, so `land` and `apply` leave them out. `git merge %.12s` takes them.", count, in.Onto, in.Base)}, nil
}

// missingFilters warns of each filter that the work's files need, and that is not set up here.
func (in *Incoming) missingFilters() (warnings []string) {
	uses, _ := in.repo.words("grep", "-h", "-o", "-E", "filter=[A-Za-z0-9_-]+", in.Tip, "--", ":(glob)**/.gitattributes") // there may be none
	slices.Sort(uses)
	uses = slices.Compact(uses)
	for _, use := range uses[:min(len(uses), namesShown)] {
		name := strings.TrimPrefix(use, "filter=")
		if defined, _ := in.repo.lookUp("config", "--get-regexp", `^filter\.`+name+`\.(clean|process)$`); defined == "" {
			warnings = append(warnings, fmt.Sprintf("The filter %s is not set up here. The agent sees its files as git stores them, and what it writes there is committed unfiltered.", text.Line(name, 40)))
		}
	}
	return warnings
}

// ErrCannotJoin is the cause of each refusal by Join.
var ErrCannotJoin = errors.New("the export cannot join the task")

// Join adds the work to a worktree of the same task. If both sides have worked since they
// parted, it merges. previous is the tip of the same sender's last export, or "".
//
// The caller must have called Commit. The tip that the worktree had stays under a ref.
func (in *Incoming) Join(c *Checkout, previous string) (a Arrival, err error) {
	if in.managed {
		return in.replace(c)
	}
	top, r := c.Parts[0], c.top()
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return a, err
	}
	local, err := c.findLocalEdits(user)
	if err != nil {
		return a, err
	}
	startChanges, err := r.diffTrees(local.without(top.Start), in.Start)
	if err != nil {
		return a, err
	}
	sameStart := in.Base == top.Base && len(startChanges) == 0
	var tip string
	switch {
	case c.Tip == previous && local.isEmpty(): // nothing was done here
		tip = in.Tip
	case sameStart:
		tip, err = in.combine(c, local, previous)
	default:
		err = fmt.Errorf("%w: the two now start from different commits, or different uncommitted work", ErrCannotJoin)
	}
	if err != nil {
		return a, err
	}
	if err := c.refuseMovedSubmodules(tip); err != nil {
		return a, err
	}
	before := c.Tip
	if brings, err := in.bringsLFSConfig(before); err != nil {
		return a, err
	} else if brings {
		c.NoLFSDownloads, a.Warnings = true, []string{noLFSDownloadsWarning}
	}
	if tip == in.Tip && in.Start != top.Start && local.isEmpty() {
		if err := errors.Join(c.keep(top, top.Start), in.setStart(c)); err != nil {
			return a, err
		}
	}
	if tip != before {
		if err := c.keep(top, before, tip); err != nil {
			return a, err
		}
		c.TemporaryCommit, c.Tip = before, tip // if this is killed, the next command checks out the new Tip
	}
	a.Span = c.spanOf(before, tip)
	if err := c.save(); err != nil || tip == before {
		return a, err
	}
	return a, c.restoreBranch()
}

// combine returns a commit that has the work of both sides.
func (in *Incoming) combine(c *Checkout, local *localEdits, previous string) (string, error) {
	r := c.top()
	theirs, err := local.with(in.Tip)
	if err != nil || slices.Contains(in.Received, local.without(c.Tip)) { // they began from our tip, though they may have rebased it
		return theirs, err
	}
	base, err := r.lookUp("merge-base", c.Tip, theirs)
	switch {
	case err != nil:
		return "", err
	case base == theirs:
		return c.Tip, nil
	case base == c.Tip:
		return theirs, nil
	}
	// Each export of a folder makes new commits, so what both sides had need not be an ancestor of both.
	if shared, _ := r.contains(c.Tip, previous); shared && previous != "" {
		if continued, _ := r.contains(theirs, previous); !continued {
			base = previous
		}
	}
	trees, err := r.words("rev-parse", cmp.Or(base, c.Parts[0].Start)+"^{tree}", c.Tip+"^{tree}", theirs+"^{tree}")
	if err != nil {
		return "", err
	}
	merged, conflicts, err := r.merge(trees[0], trees[1], trees[2])
	if err != nil {
		return "", err
	}
	if conflicts != nil {
		return "", fmt.Errorf("%w: both sides have changed %s", ErrCannotJoin, NameFiles(conflicts))
	}
	return r.commitTree(merged, "Merge the work from another machine", false, c.Tip, theirs)
}

// refuseMovedSubmodules refuses a tip that has a checked-out submodule at another commit.
// The submodule would stay where it is, and the next commit would undo the move.
func (c *Checkout) refuseMovedSubmodules(tip string) error {
	if len(c.Parts) == 1 {
		return nil
	}
	deltas, err := c.top().diffTrees(c.Tip, tip)
	changed := byPath(deltas)
	for _, p := range c.Parts[1:] {
		if changed[p.Path].Path != "" {
			return fmt.Errorf("%w: it moves the submodule %s", ErrCannotJoin, text.Line(p.Path, 200))
		}
	}
	return err
}
