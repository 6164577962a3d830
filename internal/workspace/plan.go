package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
)

// A plan is the work of one Apply. Every new file is made in the staging folder,
// with a copy of the one it replaces, before any of the user's files is touched.
type plan struct {
	git        // which can read the common versions
	user, work disk
	staging    string
	merged     map[string]bool // the ledger's

	removals, writes []step
}

// A step moves one file. Its files in the staging folder are named after staged.
type step struct{ path, staged string }

func (s step) backup() string { return s.staged + ".old" }

var errConflict = errors.New("conflict")

// prepare stages each change to the user's files, of which ours holds the ones
// that they have changed too.
func (p *plan) prepare(deltas []delta, ours map[string]version) error {
	var conflicts []string
	for i, d := range deltas {
		our, changed := ours[d.Path]
		if !changed {
			our = d.old
		}
		err := p.stage(step{d.Path, filepath.Join(p.staging, strconv.Itoa(i))}, d, our)
		if errors.Is(err, errConflict) {
			conflicts = append(conflicts, d.Path)
		} else if err != nil {
			return err
		}
	}
	removed := map[string]bool{}
	for _, s := range p.removals {
		removed[p.user.path(s.path)] = true
	}
	for _, s := range p.writes {
		if p.obstructed(s.path, removed) {
			conflicts = append(conflicts, s.path)
		}
	}
	if len(conflicts) > 0 {
		slices.Sort(conflicts)
		return &ConflictError{conflicts}
	}
	return nil
}

func (p *plan) stage(s step, d delta, our version) error {
	mine := p.user.stat(d.Path)
	switch {
	case our == d.new, d.new.mode == modeOpaque && isDir(p.work.stat(d.Path)):
		return nil // already there, or a submodule with no files to bring
	case d.Kind == Deleted && (our != d.old || !isFile(mine)):
		return errConflict
	case d.Kind == Deleted:
		p.removals = append(p.removals, s)
		return nil
	}
	if err := copyFile(s.staged, p.work.path(d.Path)); err != nil {
		return err
	}
	if isFile(mine) {
		if err := copyFile(s.backup(), p.user.path(d.Path)); err != nil {
			return err
		}
	}
	if our != d.old {
		if !d.old.isRegular() || !our.isRegular() || !d.new.isRegular() {
			return errConflict
		}
		if done, err := p.merge(s, d, our); done || err != nil {
			return err
		}
	}
	p.writes = append(p.writes, s)
	if !d.new.isRegular() {
		return nil
	}
	if our.isRegular() && mine != nil {
		if err := os.Chmod(s.staged, mergeModes(mine.Mode().Perm(), d)); err != nil {
			return err
		}
	}
	return os.Chtimes(s.staged, time.Time{}, time.Now()) // or a build would miss it
}

func (v version) isRegular() bool { return v.mode == modeRegular || v.mode == modeExecutable }

// mergeModes keeps the user's permissions, unless d changes the right to execute.
func mergeModes(mine fs.FileMode, d delta) fs.FileMode {
	switch d.new.mode {
	case d.old.mode:
		return mine
	case modeExecutable:
		return mine | mine&0o444>>2
	}
	return mine &^ 0o111
}

// merge merges the user's changes into the staged file. It reports whether their
// file already is that merge.
func (p *plan) merge(s step, d delta, our version) (done bool, err error) {
	digest := func(file string) (string, error) {
		content, err := os.ReadFile(file)
		return hashText(d.Path, d.old.id, d.new.id, d.new.mode, string(content)), err
	}
	switch {
	case our.id == d.old.id || our.id == d.new.id: // the user changed only the mode
		return false, nil
	case d.new.id == d.old.id: // the worktree did
		return false, errors.Join(os.Remove(s.staged), copyFile(s.staged, s.backup()))
	}
	if current, err := digest(s.backup()); err != nil || p.merged[current] {
		return true, err
	}
	common, err := p.output("", "cat-file", "blob", d.old.id)
	if err != nil {
		return false, err
	}
	if hasCRLF(s.backup()) && !strings.Contains(common, "\r") && hasCRLF(s.staged) {
		common = strings.ReplaceAll(common, "\n", "\r\n") // git stores LF where it checks out CRLF
	}
	if err := errors.Join(os.WriteFile(s.staged+".common", []byte(common), 0o600), os.Chmod(s.staged, 0o600)); err != nil {
		return false, err
	}
	// Its status counts the conflicts, and is 255 for a binary file.
	if _, err := p.output("", "merge-file", "--quiet", s.staged, s.staged+".common", s.backup()); exitCode(err) > 0 {
		return false, errConflict
	} else if err != nil {
		return false, err
	}
	result, err := digest(s.staged)
	p.merged[result] = true
	return false, err
}

func hasCRLF(file string) bool {
	content, _ := os.ReadFile(file) // the merge reports an unreadable file
	return strings.Contains(string(content), "\r\n")
}

// obstructed reports whether writing name would destroy something that is not
// being removed: a file where it needs a folder, or a folder where it goes.
func (p *plan) obstructed(name string, removed map[string]bool) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info := p.user.stat(dir); info != nil && !info.IsDir() && !removed[p.user.path(dir)] {
			return true
		}
	}
	if info := p.user.stat(name); info == nil || isFile(info) {
		return false
	}
	return nil != filepath.WalkDir(p.user.path(name), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !removed[file] {
			return errConflict
		}
		return err
	})
}

// carryOut moves the files, one rename each, and then calls record. If any of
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
		if err := os.Rename(p.user.path(s.path), s.backup()); err != nil {
			return err
		}
		done = append(done, s)
		p.user.removeEmptyParents(s.path)
	}
	for _, s := range p.writes {
		if err := p.place(s.staged, s.path); err != nil {
			return err
		}
		done = append(done, s)
	}
	return record()
}

func (p *plan) place(file, name string) error {
	target := p.user.path(name)
	if info, err := os.Lstat(target); err == nil && info.IsDir() { // with only folders left in it
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	if err := makeParents(target); err != nil {
		return err
	}
	return os.Rename(file, target)
}

func (p *plan) undo(s step) error {
	if atomicfile.Exists(s.backup()) {
		return p.place(s.backup(), s.path)
	}
	defer p.user.removeEmptyParents(s.path)
	return os.Remove(p.user.path(s.path))
}
