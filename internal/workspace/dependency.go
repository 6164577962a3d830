package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// A Dependency is another task's work that a worktree began with.
type Dependency struct {
	Worktree Worktree `json:"worktree"` // that task's
	Title    string   `json:"title"`
	Source   string   `json:"source"` // the commit of that worktree that was taken
	// End is the commit of this worktree with which the work ends. It is empty if the
	// work is in one commit with that of the next dependency.
	End string `json:"end,omitempty"`
}

// Task returns the id of the task that did the work.
func (d Dependency) Task() string { return filepath.Base(d.Worktree.Path) }

// isOn reports whether the work has been landed in the history of a commit.
func (d Dependency) isOn(g git, commit string) bool {
	rec, _ := d.Worktree.readRecord() // the task may have been pruned
	if rec.LastLanding == nil || commit == "" {
		return false
	}
	landed, _ := g.contains(rec.LastLanding.From, d.Source) // a commit that is gone is in no history
	onBranch, _ := g.contains(commit, rec.LastLanding.To)
	return landed && onBranch
}

// Defer returns the worktree that Create will make from o once o.After is known.
func Defer(ctx context.Context, o CreateOptions) (Worktree, error) {
	w, err := locateWorktree(ctx, o)
	w.Deferred = true
	return w, err
}

// IsPending reports whether the worktree was deferred, and has not been made yet.
func (w Worktree) IsPending() bool {
	if !w.Deferred {
		return false
	}
	rec, err := w.readRecord()
	return rec.Incomplete || errors.Is(err, fs.ErrNotExist)
}

// removeIncomplete removes what a killed Create left of a deferred worktree.
func (c Checkout) removeIncomplete() (err error) {
	if c.record, err = c.readRecord(); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || !c.Incomplete {
		return err
	}
	c.Parts[0].GitDir = readPointer(c.Path, ".git", "")
	return c.Delete()
}

// An EarlierTask is a task whose work a new worktree starts with.
type EarlierTask struct {
	*Checkout
	Title string
}

// startFromDependencies starts with the tip of the earlier tasks' branch and the
// user's uncommitted work as they had it, and adds the commits of each in turn.
func (b *builder) startFromDependencies(top *part) (err error) {
	tasks := b.options.After
	b.Onto = tasks[max(0, slices.IndexFunc(tasks, func(t EarlierTask) bool { return t.LastLanding != nil }))].Onto
	if top.Base, err = b.user.findCommit("refs/heads/" + b.Onto); err != nil {
		return err
	}
	top.Base = cmp.Or(top.Base, tasks[0].Parts[0].Base)
	if top.Start, err = b.commitUncommittedOf(tasks, top.Base); err != nil {
		return err
	}
	b.Tip = top.Start
	for _, t := range tasks {
		if err := b.addWorkOf(t); err != nil {
			return fmt.Errorf("the work of %s cannot be built on: %w", filepath.Base(t.Path), err)
		}
	}
	if b.Tip != top.Start {
		b.Inherited = b.Tip
	}
	b.options.Base = b.Tip
	b.findSubmodules()
	return nil
}

// commitUncommittedOf returns a commit on base with the user's uncommitted work that
// the tasks began with. What the user has committed since comes first, then the last task.
func (b *builder) commitUncommittedOf(tasks []EarlierTask, base string) (string, error) {
	committed, err := b.user.treeOf(base)
	if err != nil {
		return "", err
	}
	tree := committed
	for _, t := range slices.Backward(tasks) {
		theirs := t.Parts[0]
		if theirs.Start == theirs.Base {
			continue
		}
		trees, err := b.user.words("rev-parse", theirs.Base+"^{tree}", theirs.Start+"^{tree}")
		if err != nil {
			return "", err
		}
		if tree, _, err = b.user.mergePreferringOurs(trees[0], tree, trees[1]); err != nil {
			return "", err
		}
	}
	if tree == committed {
		return base, nil
	}
	return b.user.commitTree(tree, uncommittedMessage, false, base)
}

// addWorkOf replays a task's commits on b.Tip, after those of its own dependencies.
// Work that conflicts is committed with its conflict markers.
func (b *builder) addWorkOf(t EarlierTask) (err error) {
	if t.Tip, err = t.currentTip(t.Parts[0]); err != nil {
		return err
	}
	own := Dependency{Worktree: t.Worktree, Title: t.Title, Source: t.Tip}
	if b.has(own) || own.isOn(b.user.git, b.Tip) {
		return nil
	}
	if err := t.refuseNestedEdits(); err != nil {
		return err
	}
	r, err := t.newReplay(branch{start: b.Tip})
	if err != nil {
		return err
	}
	if err := b.user.do("update-ref", t.builtOnRefs()+"/"+b.name(), t.Tip); err != nil {
		return err
	}
	r.unsigned = true
	replayed, err := r.addDependencies(b.has)
	if err != nil {
		return err
	}
	err = r.addUpTo(t.Tip, t.Title)
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		b.Conflicts = slices.Compact(slices.Sorted(slices.Values(append(b.Conflicts, conflict.Paths...))))
		err = r.addWithConflicts(t.Title)
	}
	b.Tip, own.End = r.branch.start, r.branch.start
	b.Dependencies = append(append(b.Dependencies, replayed...), own)
	return err
}

// has reports whether d's work, or later work of the same task, has been added.
func (b *builder) has(d Dependency) bool {
	return slices.ContainsFunc(b.Dependencies, func(other Dependency) bool {
		if other.Source == d.Source || other.Task() != d.Task() {
			return other.Source == d.Source
		}
		isLater, _ := b.user.contains(other.Source, d.Source) // if git cannot tell, the work is merged
		return isLater
	})
}

// builtOnRefs is the prefix of the refs that name the commits which other tasks began with.
func (c *Checkout) builtOnRefs() string { return c.Refs + "/built-on" }

// builtOn returns the commits before the tip that other tasks began with. That part of the
// work may have landed with those tasks.
func (c *Checkout) builtOn() ([]string, error) {
	commits, err := c.top().words("for-each-ref", "--format=%(objectname)", "--contains="+c.Parts[0].Start, c.builtOnRefs())
	return slices.DeleteFunc(slices.Compact(commits), func(commit string) bool { return commit == c.Tip }), err
}

func (c *Checkout) endsDependency(commit string) bool {
	return slices.ContainsFunc(c.Dependencies, func(d Dependency) bool { return d.End == commit })
}

// addDependencies replays the work of each dependency that the branch lacks, and returns
// those with their new End. One that conflicts is left to the work after it, which may resolve that.
func (r *replay) addDependencies(isKnown func(Dependency) bool) (added []Dependency, err error) {
	if r.arrived != "" {
		return nil, nil
	}
	joining := false
	for _, d := range r.Dependencies {
		if d.End != "" && !joining && (isKnown(d) || d.isOn(r.git, r.branch.start)) {
			r.arrived = d.End
			continue
		}
		if d.End != "" {
			err := r.addUpTo(d.End, d.Title)
			if _, joining = errors.AsType[*ConflictError](err); joining {
				d.End = ""
			} else if err != nil {
				return nil, err
			} else {
				d.End = r.branch.start
			}
		}
		added = append(added, d)
	}
	return added, nil
}

// addWithConflicts adds the work that addUpTo has just refused, as one commit.
func (r *replay) addWithConflicts(title string) error {
	commits, err := r.taskCommits()
	if err != nil {
		return err
	}
	tree, _, err := r.result(r.work, false)
	if err != nil {
		return err
	}
	r.branch.start, err = r.git.commitTree(tree, joinMessages(commits, false, title), false, r.branch.start)
	return err
}

// UnresolvedConflicts returns the files in which the worktree's dependencies conflict,
// except those that have been edited since and have no conflict markers.
func (c *Checkout) UnresolvedConflicts() []string {
	if c.Tip == c.Inherited {
		return c.Conflicts
	}
	return c.MarkedConflicts()
}

// MarkedConflicts returns those of the files that still have conflict markers.
func (c *Checkout) MarkedConflicts() []string {
	return slices.DeleteFunc(slices.Clone(c.Conflicts), func(name string) bool { return !c.top().hasConflictMarkers(c.Tip + ":" + name) })
}

// DescribeConflicts says with what the work of the dependencies conflicts in some of the
// files of c.Conflicts: "with main", "with each other", or both.
func (c *Checkout) DescribeConflicts(files []string) (string, error) {
	var withBranch, withEachOther bool
	g := c.top().withEnv("GIT_LITERAL_PATHSPECS=1")
	for _, name := range files {
		// Work that conflicts is one commit. Any other that changed the file is another task's.
		commits, err := g.words("rev-list", c.Parts[0].Start+".."+c.Inherited, "--", name)
		if err != nil {
			return "", err
		}
		withBranch, withEachOther = withBranch || len(commits) <= 1, withEachOther || len(commits) > 1
	}
	branch := "with the branch"
	if c.Onto != "" {
		branch += " " + c.Onto
	}
	switch {
	case withBranch && withEachOther:
		return "with each other and " + branch, nil
	case withBranch:
		return branch, nil
	}
	return "with each other", nil
}

// OwnWork returns a view whose Changes and Diff leave out the work of the dependencies.
func (c Checkout) OwnWork() *Checkout {
	c.lock, c.withoutDependencies = nil, len(c.Dependencies) > 0
	return &c
}

// LandedWith closes the worktree as Land does, because its work has landed as the
// dependency d of another. It does nothing if the worktree has more work by now.
func (c *Checkout) LandedWith(d Dependency, landing Landing) (closed bool, err error) {
	if c.IsClosed() {
		return false, nil
	}
	if err := c.Commit(LeftoverMessage, false); err != nil {
		return false, err
	}
	if newer, err := c.top().diffTrees(d.Source, c.Tip); err != nil || len(newer) > 0 {
		return false, err
	}
	upstream, err := c.findUpstream(c.Parts[0], c.Tip, "")
	if err != nil {
		return false, err
	}
	_, err = c.afterLanding(landing, upstream, false)
	return err == nil, err
}
