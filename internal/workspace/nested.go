package workspace

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"handoff/internal/plumbing/atomicfile"
)

// A submodule in a worktree is a repository of its own, which borrows the objects
// of the user's. It is not a linked worktree: those share their config, and an
// agent's `git submodule update` would point the user's submodule at the worktree.

// addNestedRepositories checks out the repositories that are nested in the user's
// checkout, or in the parent worktree.
func (b *builder) addNestedRepositories() error {
	parent := b.options.Parent
	if parent == nil {
		return b.addUsersNested(b.Parts[0], b.nested)
	}
	if !parent.hasFiles() {
		return nil
	}
	parts, err := parent.checkedOutParts()
	if err != nil {
		return err
	}
	for _, theirs := range parts[1:] {
		tip, err := parent.currentTip(theirs)
		if err != nil {
			return err
		}
		// The parent's objects are copied rather than borrowed, so that it can be pruned.
		if err := b.addNested(new(*theirs), parent.repo(theirs), tip, false); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addUsersNested(outer *part, nested []nestedScan) error {
	for _, n := range nested {
		p := &part{Path: path.Join(outer.Path, n.path)}
		user, err := openUsers(b.ctx, filepath.Join(b.Origin, p.Path), b.objects)
		if err != nil {
			return err
		}
		outerCommit := outer.Base
		if b.options.After != nil && outer.Path == "" {
			outerCommit = b.Tip // a dependency may have moved the submodule
		}
		recorded, _ := b.repo(outer).lookUp("rev-parse", "--verify", "--quiet", outerCommit+":"+n.path) // none unless it is a submodule
		if recorded != "" {
			p.Base, _ = user.findCommit(recorded) // the user may not have fetched it
		}
		start := usersCommits{head: p.Base, users: p.Base, all: p.Base}
		if b.options.Base == "" {
			if start, err = b.commitUsersFiles(user); err != nil {
				return err
			}
		} else if p.Base == "" {
			continue
		}
		p.Base, p.Start = cmp.Or(p.Base, start.head), start.users
		if start.all != start.users {
			p.Applied = start.all
		}
		if err := b.addNested(p, user, start.all, true); err != nil {
			return err
		}
		// Its HEAD stays at the user's commit, which the outer repository records.
		if err := b.repo(p).do("reset", "--quiet", start.head); err != nil {
			return err
		}
		if err := copyObjects(b.repo(p).git, user.git, start.all, start.head); err != nil {
			return err
		}
		if err := b.addUsersNested(p, start.nested); err != nil {
			return err
		}
	}
	return nil
}

// addNested makes part p as a copy of the repository source, with the files of a commit.
func (b *builder) addNested(p *part, source *repository, commit string, borrowObjects bool) error {
	p.GitDir = filepath.Join(b.objects, "nested", b.name(), strconv.Itoa(len(b.Parts)))
	p.Store = p.GitDir
	b.Parts = append(b.Parts, p)
	skip := []string{"modules", "worktrees", "logs", "index", "index.lock", "lfs"}
	if borrowObjects {
		skip = append(skip, "objects")
	}
	if err := copyTree(p.GitDir, source.store, skip...); err != nil {
		return err
	}
	root := filepath.Join(b.Path, p.Path)
	if err := os.RemoveAll(root); err != nil { // HEAD may have files where the user now has a repository
		return err
	}
	files := map[string]string{filepath.Join(root, ".git"): "gitdir: " + p.GitDir, filepath.Join(p.GitDir, "HEAD"): commit}
	if borrowObjects {
		files[filepath.Join(p.GitDir, "objects", "info", "alternates")] = filepath.Join(source.store, "objects")
	}
	for name, line := range files {
		if err := errors.Join(makeParents(name), os.WriteFile(name, []byte(line+"\n"), 0o666)); err != nil {
			return err
		}
	}
	r := newRepository(gitAt(b.ctx, root, p.GitDir, b.objects), p.GitDir)
	if err := r.do("config", "core.worktree", root); err != nil {
		return err
	}
	if lfs := filepath.Join(source.store, "lfs"); atomicfile.Exists(lfs) {
		if err := r.do("config", "lfs.storage", lfs); err != nil {
			return err
		}
	}
	r = b.repo(p)
	if err := checkOutHead(r); err != nil {
		return err
	}
	if b.model == nil {
		return nil
	}
	if err := errors.Join(b.keep(p, commit), matchBytes(r, source)); err != nil || borrowObjects {
		return err
	}
	head, err := source.findCommit("HEAD")
	if err != nil {
		return err
	}
	return r.do("reset", "--quiet", head)
}

// checkedOutParts returns the parts that have files: the recorded ones, and the
// submodules that an agent has checked out since.
func (c *Checkout) checkedOutParts() ([]*part, error) {
	parts := []*part{c.Parts[0]}
	if !c.hasFiles() {
		return parts, nil
	}
	for _, p := range c.Parts[1:] {
		if atomicfile.Exists(filepath.Join(c.Path, p.Path, ".git")) {
			parts = append(parts, p)
		}
	}
	for i := 0; i < len(parts); i++ {
		discovered, err := c.discoverNested(parts[i], parts)
		if err != nil {
			return nil, err
		}
		parts = append(parts, discovered...)
	}
	c.Parts = append(c.Parts, slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return slices.Contains(c.Parts, p) })...)
	return parts, nil
}

// discoverNested returns the repositories that outer has as submodules, and that are not known.
func (c *Checkout) discoverNested(outer *part, known []*part) (discovered []*part, err error) {
	r := c.repo(outer)
	submodules := r.submodules()
	// `git add` makes a submodule of any nested repository, without naming it in .gitmodules.
	committed, _ := r.diffTrees(outer.Start, "HEAD") // an orphan branch has no HEAD yet
	names := slices.Clone(submodules)
	for _, d := range committed {
		if d.new.mode == modeOpaque && !slices.Contains(names, d.Path) {
			names = append(names, d.Path)
		}
	}
	for _, name := range names {
		p := &part{Path: path.Join(outer.Path, name), Discovered: true}
		if slices.ContainsFunc(known, func(other *part) bool { return other.Path == p.Path }) || !isDir(newDisk(r.root).stat(name)) {
			continue
		}
		inner, err := open(c.ctx, filepath.Join(r.root, name))
		if err != nil {
			return nil, err
		} else if inner == nil {
			continue
		}
		p.GitDir, p.Store = inner.gitDir, inner.store
		if recorded, _ := r.lookUp("rev-parse", "--verify", "--quiet", outer.Start+":"+name); recorded != "" {
			p.Base, _ = inner.findCommit(recorded) // a shallow clone may not have it
		}
		if p.Base == "" { // then all that no remote has is the agent's work
			if p.Base, err = inner.emptyCommit(); err != nil {
				return nil, err
			}
		}
		p.Start = p.Base
		discovered = append(discovered, p)
	}
	return discovered, nil
}
