package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"handoff/internal/plumbing/atomicfile"
)

// A plan is the changes to the user's files that one Apply makes. Every new file is
// made in a staging folder before any of the user's files is touched. That folder is
// in the user's checkout, so that a rename can reach any file.
type plan struct {
	user             disk
	staging          string
	conflicts        []string
	removals, writes []step
}

// A step replaces or removes one file.
type step struct {
	path           string
	staged, backup string // the new file and the old one
}

func newPlan(root string) (*plan, error) {
	p := &plan{user: newDisk(root), staging: filepath.Join(root, ".handoff-apply")}
	if err := os.RemoveAll(p.staging); err != nil {
		return nil, err
	}
	if err := os.Mkdir(p.staging, 0o700); err != nil {
		return nil, err
	}
	return p, os.WriteFile(filepath.Join(p.staging, ".gitignore"), []byte("*\n"), 0o600)
}

func (p *plan) close() { os.RemoveAll(p.staging) }

// add stages the files of a merge. Git writes them, with their filters.
func (p *plan) add(m userMerge) error {
	p.conflicts = append(p.conflicts, m.conflicts...)
	if p.conflicts != nil || m.writes == nil {
		p.addPaths(m)
		return nil
	}
	var results treeEdit
	for _, d := range m.writes {
		if d.Kind != Deleted {
			results.set(d.Path, d.new)
		}
	}
	prefix := filepath.ToSlash(filepath.Join(p.staging, "new", m.folder)) + "/"
	err := results.inIndex(m.user.git, func(g git) error { return g.do("checkout-index", "--all", "--prefix="+prefix) })
	if err != nil {
		return err
	}
	steps := p.addPaths(m)
	for i, d := range m.writes {
		if d.Kind != Deleted {
			if err := p.matchUsersFile(steps[i], d, m.user); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPaths adds and returns a step for each write of a merge.
func (p *plan) addPaths(m userMerge) (steps []step) {
	for _, d := range m.writes {
		name := path.Join(m.folder, d.Path)
		s := step{name, filepath.Join(p.staging, "new", name), filepath.Join(p.staging, strconv.Itoa(len(p.removals)+len(p.writes)))}
		steps = append(steps, s)
		if d.Kind != Deleted {
			p.writes = append(p.writes, s)
		} else if isFile(p.user.stat(name)) {
			p.removals = append(p.removals, s)
		}
	}
	return steps
}

// matchUsersFile backs up the file that a step replaces, and gives the new one its
// owner, permissions and line endings.
func (p *plan) matchUsersFile(s step, d delta, r *repository) error {
	old := p.user.stat(s.path)
	if !isFile(old) {
		return nil
	}
	if err := copyFile(s.backup, p.user.path(s.path)); err != nil {
		return err
	}
	copyOwner(s.backup, old)
	copyOwner(s.staged, old)
	if !d.old.isRegular() || !d.new.isRegular() {
		return nil
	}
	if err := keepLineEndings(s, d, r); err != nil {
		return err
	}
	mode := old.Mode().Perm()
	if d.new.mode != d.old.mode && d.new.mode == modeExecutable {
		mode |= mode & 0o444 >> 2
	} else if d.new.mode != d.old.mode {
		mode &^= 0o111
	}
	return os.Chmod(s.staged, mode)
}

// keepLineEndings gives a staged file the line endings of the user's, if git would
// store the same either way. With text=auto, git checks out LF where the user has CRLF.
func keepLineEndings(s step, d delta, r *repository) error {
	old, err1 := os.ReadFile(s.backup)
	staged, err2 := os.ReadFile(s.staged)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	lf, crlf := []byte("\n"), []byte("\r\n")
	if bytes.Contains(old, crlf) == bytes.Contains(staged, crlf) || !bytes.Contains(old, lf) {
		return nil
	}
	converted := bytes.ReplaceAll(staged, crlf, lf)
	if bytes.Contains(old, crlf) {
		converted = bytes.ReplaceAll(staged, lf, crlf)
	}
	if id, err := r.line(string(converted), "hash-object", "--stdin", "--path="+d.Path); err != nil || id != d.new.id {
		return err
	}
	return os.WriteFile(s.staged, converted, 0o600)
}

// findConflicts returns the paths that did not merge, and those that cannot be
// written without destroying something.
func (p *plan) findConflicts() []string {
	removed := map[string]bool{}
	for _, s := range p.removals {
		removed[s.path] = true
	}
	for _, s := range p.writes {
		if p.user.isObstructed(s.path, removed) {
			p.conflicts = append(p.conflicts, s.path)
		}
	}
	slices.Sort(p.conflicts)
	return slices.Compact(p.conflicts)
}

// isObstructed reports whether writing name would destroy something that is not being
// removed: a file where it needs a folder, or a folder where it goes.
func (d disk) isObstructed(name string, removed map[string]bool) bool {
	if parent := d.blockedParent(name); parent != "" {
		return !removed[parent]
	}
	if info := d.stat(name); info == nil || isFile(info) {
		return false
	}
	return nil != fs.WalkDir(os.DirFS(d.root), name, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[file] {
			return fs.ErrExist
		}
		return err
	})
}

// carryOut moves the files, with one rename each, and then calls record. If any of
// that fails, it moves them back.
func (p *plan) carryOut(record func() error) (err error) {
	var done []step
	defer func() {
		for _, s := range slices.Backward(done) {
			if err != nil {
				err = errors.Join(err, p.undo(s))
			}
		}
	}()
	for _, s := range p.removals {
		if err := os.Rename(p.user.path(s.path), s.backup); err != nil {
			return err
		}
		done = append(done, s)
		p.user.removeEmptyParents(s.path)
	}
	for _, s := range p.writes {
		if err := p.place(s.staged, s.path, !atomicfile.Exists(s.backup)); err != nil {
			return err
		}
		done = append(done, s)
	}
	return record()
}

// place moves a file to a path of the user's. If it is new there, then it and its
// new folders get the owner of the folder that they are made in.
func (p *plan) place(file, name string, isNew bool) error {
	target := p.user.path(name)
	if info, err := os.Lstat(target); err == nil && info.IsDir() { // only folders are left in it
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	parent, err := makeOwnedFolder(filepath.Dir(target))
	if err != nil {
		return err
	}
	if isNew && os.Geteuid() == 0 {
		copyOwner(file, parent)
	}
	return os.Rename(file, target)
}

func makeOwnedFolder(dir string) (fs.FileInfo, error) {
	if info, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	parent, err := makeOwnedFolder(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		copyOwner(dir, parent)
	}
	return parent, nil
}

func (p *plan) undo(s step) error {
	if atomicfile.Exists(s.backup) {
		return p.place(s.backup, s.path, false)
	}
	defer p.user.removeEmptyParents(s.path)
	return os.Remove(p.user.path(s.path))
}
