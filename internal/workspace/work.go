package workspace

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
)

// A work is what a task has done in one part, as of one commit: the difference
// between the trees from and to.
//
// The agent may have amended, reset, rebased or merged, so the order of commits
// does not tell whose a change is. Instead, from is the newest of the user's
// commits that the agent built on, plus the user's uncommitted work. And to is the
// agent's files, with that uncommitted work put back wherever the agent undid it.
type work struct {
	upstream string // the user's commit
	from, to string
	unsafe   string   // to, without the uncommitted work put back
	restored []string // the paths where the two differ
	// superseded lists the paths whose uncommitted work is not in from, because it
	// conflicts with what the user has committed since.
	superseded []string
}

// findUpstream returns the newest commit in tip's history that is not the task's own.
// Destination is the commit to which the work is going, or "".
func (c *Checkout) findUpstream(p *part, tip, destination string) (string, error) {
	r := c.repo(p)
	if c.Upstream != "" {
		return c.Upstream, nil
	}
	// The agent may also have built on the branch that it began on, or on a remote's commits.
	refs := []string{"for-each-ref", "--format=%(objectname)", "--no-contains=" + tip}
	if p.Path != "" {
		refs = []string{"for-each-ref", "--format=%(objectname)", "refs/remotes"}
	} else {
		onto := cmp.Or(c.Onto, "HEAD")
		refs = append(refs, "refs/heads/"+onto, "refs/remotes/*/"+onto)
	}
	others, err := r.words(refs...)
	if err != nil {
		return "", err
	}
	if destination != "" {
		others = append(others, destination)
	}
	bases, err := r.lookUp(slices.Concat([]string{"merge-base", "--all", tip, p.Base}, others)...)
	switch candidates := strings.Fields(bases); {
	case len(candidates) == 0:
		return p.Base, err
	case slices.Contains(candidates, destination):
		return destination, nil
	default:
		return candidates[0], nil
	}
}

// workAt returns the work in a part as of the commit tip.
func (c *Checkout) workAt(p *part, tip, destination string) (w work, err error) {
	r := c.repo(p)
	if w.upstream, err = c.findUpstream(p, tip, destination); err != nil {
		return w, err
	}
	common := p.Base
	if w.upstream != p.Base || p.Path != "" {
		if common, err = r.lookUp("merge-base", w.upstream, p.Start); err != nil {
			return w, err
		}
	}
	trees, err := r.words("rev-parse", cmp.Or(common, p.Base)+"^{tree}", w.upstream+"^{tree}", p.Start+"^{tree}", tip+"^{tree}", p.Base+"^{tree}")
	if err != nil {
		return w, err
	}
	commonTree, committed, start, base := trees[0], trees[1], trees[2], trees[4]
	w.to, w.unsafe = trees[3], trees[3]
	if w.from, w.superseded, err = r.mergePreferringOurs(commonTree, committed, start); err != nil {
		return w, err
	}
	// If the agent went back past the start, the commits that it dropped are the user's work too.
	if commonTree != base && commonTree == committed {
		if err := w.restoreUsersWork(r.git, base); err != nil {
			return w, err
		}
	}
	err = w.restoreUsersWork(r.git, committed)
	return w, err
}

// restoreUsersWork puts back in w.to what the agent undid of the changes between the
// tree committed and w.from.
func (w *work) restoreUsersWork(g git, committed string) error {
	uncommitted, err := g.diffTrees(committed, w.from)
	if err != nil || len(uncommitted) == 0 {
		return err
	}
	changes, err := g.diffTrees(w.from, w.to)
	if err != nil {
		return err
	}
	users, edit := byPath(uncommitted), treeEdit{base: w.to}
	var edited []string
	for _, d := range changes {
		if user, ok := users[d.Path]; ok && d.new == user.old {
			edit.set(d.Path, user.new)
			w.restored = append(w.restored, d.Path)
		} else if ok && d.new.isRegular() && user.old.isRegular() {
			edited = append(edited, d.Path)
		}
	}
	if edited != nil {
		// The agent may have put a file back to HEAD and then edited it. Then taking the
		// user's changes out of it changes nothing, and putting them in has no conflict.
		without, err := cleanMerges(g, w.from, w.to, committed)
		if err != nil {
			return err
		}
		with, err := cleanMerges(g, committed, w.to, w.from)
		if err != nil {
			return err
		}
		for _, name := range edited {
			_, hasUsersChanges := without[name]
			if merged := with[name]; !hasUsersChanges && merged.Path != "" {
				edit.set(name, merged.new)
				w.restored = append(w.restored, name)
			}
		}
	}
	w.to, err = edit.write(g)
	return err
}

// cleanMerges returns how a merge changes ours. A path in conflict has the zero delta.
func cleanMerges(g git, base, ours, theirs string) (map[string]delta, error) {
	merged, conflicts, err := g.merge(base, ours, theirs)
	if err != nil {
		return nil, err
	}
	deltas, err := g.diffTrees(ours, merged)
	changed := byPath(deltas)
	for _, name := range conflicts {
		changed[name] = delta{}
	}
	return changed, err
}

// after returns the tree that replaces w.from when the work up to the commit
// earlier has already arrived.
func (c *Checkout) after(p *part, w work, earlier, destination string) (string, error) {
	if earlier == "" {
		return w.from, nil
	}
	done, err := c.workAt(p, earlier, destination)
	if err != nil {
		return "", err
	}
	tree, _, err := c.repo(p).mergePreferringOurs(done.from, w.from, done.to)
	return tree, err
}

// A partWork is a part's current work, as diff shows it and apply brings it.
type partWork struct {
	*part
	work
	tip, destination string
}

// currentWork returns the work in each part, from the files as they are now.
func (c *Checkout) currentWork() ([]partWork, error) {
	parts, err := c.checkedOutParts()
	if err != nil {
		return nil, err
	}
	var all []partWork
	for _, p := range parts {
		w := partWork{part: p}
		if w.tip, err = c.currentTip(p); err != nil {
			return nil, err
		}
		if user, _ := open(c.ctx, c.Origin); user != nil && user.store == p.Store {
			if w.destination, err = user.findCommit("HEAD"); err != nil {
				return nil, err
			}
		}
		if w.work, err = c.workAt(p, w.tip, w.destination); err != nil {
			return nil, err
		}
		if err := c.restoreUntracked(&w); err != nil {
			return nil, err
		}
		if c.withoutDependencies && p.Path == "" {
			if w.from, err = c.after(p, w.work, c.Dependencies[len(c.Dependencies)-1].End, w.destination); err != nil {
				return nil, err
			}
		}
		all = append(all, w)
	}
	return all, nil
}

// restoreUntracked undoes the deletion of each file that the agent only took out of
// git, as with `git rm --cached`. Applying that would delete the user's file.
func (c *Checkout) restoreUntracked(w *partWork) error {
	if !c.hasFiles() {
		return nil
	}
	r := c.repo(w.part)
	deleted, err := r.diffTrees(w.from, w.to, "--diff-filter=D")
	if err != nil {
		return err
	}
	edit, files := treeEdit{base: w.to}, newDisk(r.root)
	for _, d := range deleted {
		if isFile(files.stat(d.Path)) {
			edit.set(d.Path, d.old)
		}
	}
	if !edit.isEmpty() {
		w.to, err = edit.write(r.git)
	}
	return err
}

// Changes lists what the task has changed, whether or not that has been applied.
func (c *Checkout) Changes() ([]Change, error) {
	all, err := c.currentWork()
	if err != nil {
		return nil, err
	}
	changes, err := c.changesIn(all)
	return append(changes, c.NestedChanges...), err
}

func (c *Checkout) changesIn(all []partWork) (changes []Change, err error) {
	for _, w := range all {
		deltas, err := c.repo(w.part).diffTrees(w.from, w.to, "-M")
		if err != nil {
			return nil, err
		}
		// A submodule that has edits of its own is listed by those.
		deltas = slices.DeleteFunc(deltas, func(d delta) bool {
			return d.new.mode == modeOpaque && slices.ContainsFunc(all, func(inner partWork) bool {
				return inner.Path == path.Join(w.Path, d.Path) && inner.from != inner.to
			})
		})
		changes = append(changes, changesOf(deltas, w.Path)...)
	}
	return changes, nil
}

// Diff writes the same changes as a patch.
func (c *Checkout) Diff(out io.Writer) error {
	all, err := c.currentWork()
	if err != nil {
		return err
	}
	if err := c.writePatches(out, all); err != nil || c.NestedChanges == nil {
		return err
	}
	return c.top().run(out, "", "cat-file", "blob", c.nestedPatch())
}

func (c *Checkout) writePatches(out io.Writer, all []partWork) error {
	for _, w := range all {
		if err := c.repo(w.part).writePatch(out, w.from, w.to, w.Path); err != nil {
			return err
		}
	}
	return nil
}
