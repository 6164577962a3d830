package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"handoff/internal/plumbing/atomicfile"
)

// A ConflictError names the files that both the user and a task changed, in ways
// that do not merge.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "conflict in " + NameFiles(e.Paths) }

// Applied is what Apply did, and what it left in the worktree.
type Applied struct {
	Changes []Change
	// Kept names the files whose uncommitted changes the agent undid. The user still has them.
	Kept []string
	// Submodules names those that the task added, removed or moved to another commit,
	// which only a commit can record.
	Submodules []string
	Ignored    []string // the ignored paths that the agent wrote
}

// Apply brings the work that is not yet applied into the user's files, merged with
// what they have changed since. It changes all of the files or none, and a conflict
// is a *ConflictError. If it is killed, applying again finishes the job.
//
// Only with force does it undo work that was uncommitted when the task began.
func (c *Checkout) Apply(force bool) (Applied, error) {
	if _, err := os.Stat(c.Origin); err != nil {
		return Applied{}, fmt.Errorf("%w\nThe work is still on branch %s, in %s.", err, c.Branch, c.Path)
	}
	lock, err := c.lockRepository()
	if err != nil {
		return Applied{}, err
	}
	defer lock.Close()
	all, err := c.currentWork()
	if err != nil {
		return Applied{}, err
	}
	p, err := newPlan(c.Origin)
	if err != nil {
		return Applied{}, err
	}
	defer p.close()
	applied := Applied{Ignored: c.IgnoredPaths()}
	for _, w := range all {
		if err := c.planPart(p, w, force, &applied); err != nil {
			return Applied{}, err
		}
	}
	if conflicts := p.findConflicts(); conflicts != nil {
		return Applied{}, &ConflictError{conflicts}
	}
	for _, w := range all {
		if err := c.keep(w.part, w.tip); err != nil {
			return Applied{}, err
		}
	}
	if err := c.save(); err != nil { // for Merged
		return Applied{}, err
	}
	return applied, p.carryOut(func() error {
		for _, w := range all {
			w.Applied = w.tip
		}
		c.Merged = nil
		return c.save()
	})
}

// planPart adds one part's work to the plan, and to the report.
func (c *Checkout) planPart(p *plan, w partWork, force bool, applied *Applied) error {
	to := w.to
	if force {
		to = w.unsafe
	} else {
		for _, name := range w.restored {
			applied.Kept = append(applied.Kept, path.Join(w.Path, name))
		}
	}
	from, err := c.after(w.part, w.work, w.Applied, w.destination)
	if err != nil {
		return err
	}
	m, err := c.mergeWithUsersFiles(w, from, to)
	if err != nil {
		return err
	}
	if m.conflicts != nil && w.Path == "" && c.Inherited != "" {
		// The user may have applied the task that this one came from.
		inherited, err := c.after(w.part, w.work, c.Inherited, w.destination)
		if err != nil {
			return err
		}
		if theirs, err := c.mergeWithUsersFiles(w, from, inherited); err != nil {
			return err
		} else if theirs.conflicts == nil && theirs.writes == nil {
			if m, err = c.mergeWithUsersFiles(w, inherited, to); err != nil {
				return err
			}
		}
	}
	applied.Changes, applied.Submodules = append(applied.Changes, m.changes...), append(applied.Submodules, m.submodules...)
	c.Merged = append(c.Merged, m.digests...)
	return p.add(m)
}

// A userMerge is some of a task's changes, merged with the user's files.
type userMerge struct {
	user       *repository
	folder     string   // user's top, within the user's checkout
	changes    []Change // the task's
	submodules []string
	conflicts  []string
	writes     []delta // from the user's files to the result, within user
	digests    []string
}

// mergeWithUsersFiles merges the changes between two of a part's trees with the
// user's files at those paths. It writes none of them.
func (c *Checkout) mergeWithUsersFiles(w partWork, from, to string) (m userMerge, err error) {
	deltas, err := c.repo(w.part).diffTrees(from, to, "-M")
	if err != nil || len(deltas) == 0 {
		return m, err
	}
	deltas = slices.DeleteFunc(deltas, func(d delta) bool {
		isSubmodule := d.old.mode == modeOpaque || d.new.mode == modeOpaque
		if isSubmodule {
			m.submodules = append(m.submodules, path.Join(w.Path, d.Path))
		}
		return isSubmodule
	})
	m.changes, deltas = changesOf(deltas, w.Path), splitRenames(deltas)
	m.folder = w.Path
	if !atomicfile.Exists(filepath.Join(c.Origin, w.Path, ".git")) { // the user has no repository there
		m.folder = ""
		for i := range deltas {
			deltas[i].Path = path.Join(w.Path, deltas[i].Path)
		}
	}
	if m.user, err = openUsers(c.ctx, filepath.Join(c.Origin, m.folder), c.objects); err != nil {
		return m, err
	}
	m.user.git = m.user.readingFrom(w.Store)
	g := m.user.git
	base, theirs, err := treesOf(g, deltas)
	if err != nil {
		return m, err
	}
	ours, err := m.user.versionsOnDisk(base, deltas)
	if err != nil {
		return m, err
	}
	merged, conflicts, err := g.merge(base, ours, theirs)
	if err != nil {
		return m, err
	}
	writes, err := g.diffTrees(ours, merged)
	if err != nil {
		return m, err
	}
	tasks, written := byPath(deltas), map[string]bool{}
	digest := func(name string, result version) string {
		return hashText(m.folder, name, tasks[name].old.id, tasks[name].new.id, result.id, result.mode)
	}
	for _, d := range writes {
		if slices.Contains(c.Merged, digest(d.Path, d.old)) {
			written[d.Path] = true
			continue
		}
		m.writes = append(m.writes, d)
		if d.old != tasks[d.Path].old && !slices.Contains(conflicts, d.Path) {
			m.digests = append(m.digests, digest(d.Path, d.new))
		}
	}
	for _, name := range conflicts {
		if !written[name] {
			m.conflicts = append(m.conflicts, path.Join(m.folder, name))
		}
	}
	return m, nil
}

// versionsOnDisk returns a tree with the files on disk at the paths of deltas, even
// ignored ones. The tree base has their old versions, which stand for the files that
// a sparse checkout leaves out.
func (r *repository) versionsOnDisk(base string, deltas []delta) (string, error) {
	edit, files := treeEdit{base: base}, newDisk(r.root)
	var missing []string
	for _, d := range deltas {
		if isFile(files.stat(d.Path)) {
			edit.read = append(edit.read, d.Path)
		} else if d.old.mode != modeAbsent && d.old.mode != modeOpaque {
			missing = append(missing, d.Path)
		}
	}
	if missing != nil {
		_, unwatched, err := r.trackedFiles()
		if err != nil {
			return "", err
		}
		for _, name := range missing {
			if _, sparse := slices.BinarySearch(unwatched, name); !sparse {
				edit.set(name, r.absent())
			}
		}
	}
	return edit.write(r.git)
}
