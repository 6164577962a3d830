package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/atomicfile"
)

// A Worktree is a detached git worktree in which a task works apart from the
// user's files.
type Worktree struct {
	Path   string   `json:"path"`   // its top
	Dir    string   `json:"dir"`    // the folder in it that the task works in
	Origin string   `json:"origin"` // the top of the user's working tree
	Start  Snapshot `json:"start"`  // what it began with
	// LeftOut names the untracked files that were too large or too many to copy.
	LeftOut []string `json:"left_out,omitempty"`
}

// NewWorktree makes a worktree at path, which must not exist, holding the files
// that Take would record for dir. Each nested repository gets one of its own.
func NewWorktree(ctx context.Context, dir, path, objects string) (_ Worktree, err error) {
	r, within, err := locate(ctx, dir)
	if err != nil {
		return Worktree{}, err
	}
	if r == nil {
		return Worktree{}, fmt.Errorf("%s is %w, so it can have no worktree\nRun `git init` there, or leave out --worktree.", dir, ErrNoRepository)
	}
	if objects, err = prepare(objects); err != nil {
		return Worktree{}, err
	}
	s, err := r.scan(objects, nil)
	if err != nil {
		return Worktree{}, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return Worktree{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Worktree{}, err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return Worktree{}, err
	}
	w := Worktree{Path: path, Dir: filepath.Join(path, within), Origin: r.root}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Remove())
		}
	}()
	var copied []string
	s.walk("", func(prefix string, s *scan) {
		if err == nil {
			err = w.fill(prefix, s, &copied)
		}
	})
	if err != nil {
		return Worktree{}, err
	}
	if err := os.MkdirAll(w.Dir, 0o777); err != nil { // dir may be empty or ignored
		return Worktree{}, err
	}
	start, err := takeAt(ctx, path, objects, copied)
	if err != nil {
		return Worktree{}, err
	}
	w.Start = start
	return w, nil
}

// fill checks out one repository's HEAD at prefix and lays its uncommitted files
// over that, so that git shows the agent what it shows the user.
func (w *Worktree) fill(prefix string, s *scan, copied *[]string) (err error) {
	top := filepath.Join(w.Path, prefix)
	g := git{ctx: s.ctx, dir: s.root, config: s.config}.withConfig("submodule.recurse", "false")
	head := s.head
	if head == "" {
		if head, err = emptyCommit(g); err != nil {
			return err
		}
	}
	if prefix != "" { // HEAD may hold files where the nested repository now is
		if err := os.RemoveAll(top); err != nil {
			return err
		}
	}
	if _, err := g.output("", "worktree", "add", "--quiet", "--force", "--detach", top, head); err != nil {
		return err
	}
	w.Start.Stores = append(w.Start.Stores, s.store)
	*copied = append(*copied, prefix)
	disk := newDisk(top)
	for _, f := range s.files {
		if disk.stat(f.path) != nil {
			if err := os.RemoveAll(disk.path(f.path)); err != nil {
				return err
			}
			disk.removeEmptyParents(f.path)
		}
	}
	for _, f := range s.files {
		if f.omitted && f.status == Untracked {
			w.LeftOut = append(w.LeftOut, path.Join(prefix, f.path))
		} else if f.info != nil {
			if err := errors.Join(makeParents(disk.path(f.path)), copyFile(disk.path(f.path), filepath.Join(s.root, f.path))); err != nil {
				return err
			}
			*copied = append(*copied, path.Join(prefix, f.path))
		}
	}
	return nil
}

// emptyCommit gives a repository with no commit one to detach at. No branch
// points to it.
func emptyCommit(g git) (string, error) {
	tree, err := g.line("", "mktree")
	if err != nil {
		return "", err
	}
	return g.withConfig("user.name", "handoff").withConfig("user.email", "handoff@localhost").
		line("", "commit-tree", "--no-gpg-sign", "-m", "Start with no files", tree)
}

// takeAt is Take for the top of a working tree, which must still be one. It
// records the paths also even if they are ignored.
func takeAt(ctx context.Context, root, objects string, also []string) (Snapshot, error) {
	r, within, err := locate(ctx, root)
	if err != nil {
		return Snapshot{}, err
	}
	if r == nil || within != "." {
		return Snapshot{}, fmt.Errorf("%s is %w any more", root, ErrNoRepository)
	}
	return r.take(objects, slices.DeleteFunc(slices.Clone(also), func(name string) bool { return name == "" }))
}

// since returns the worktree as it is now, and how it differs from base. A file
// that has only become ignored is still followed, or Apply would delete it.
func (w Worktree) since(ctx context.Context, base Snapshot, objects string) (Snapshot, *comparison, error) {
	also := slices.Clone(base.Nested)
	look := func() (Snapshot, *comparison, error) {
		now, err := takeAt(ctx, w.Path, objects, also)
		if err != nil {
			return now, nil, err
		}
		c, err := compareTrees(ctx, base, now, objects)
		return now, c, err
	}
	now, c, err := look()
	if err != nil {
		return now, nil, err
	}
	disk := newDisk(w.Path)
	for _, d := range splitRenames(c.deltas) {
		if d.Kind == Deleted && isFile(disk.stat(d.Path)) {
			also = append(also, d.Path)
		}
	}
	if len(also) > len(base.Nested) {
		return look()
	}
	return now, c, nil
}

// Unapplied reports whether the worktree holds changes that Apply has not brought
// over. One that has been removed holds none.
func (w Worktree) Unapplied(ctx context.Context, objects string) (bool, error) {
	if !atomicfile.Exists(w.Path) {
		return false, nil
	}
	l, err := w.readLedger()
	if err != nil {
		return false, err
	}
	_, c, err := w.since(ctx, l.Base, objects)
	return err == nil && len(c.deltas) > 0, err
}

// Remove deletes the worktree with all that it holds, and git's record of it. It
// may be repeated, and leaves the records of other worktrees alone.
func (w Worktree) Remove() error {
	if w.Path == "" {
		return nil
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(w.Path))
	if err != nil {
		parent = filepath.Dir(w.Path)
	}
	top := filepath.Join(parent, filepath.Base(w.Path)) + string(filepath.Separator)
	for _, store := range w.Start.Stores {
		entries, _ := os.ReadDir(filepath.Join(store, "worktrees")) // the repository may be gone
		for _, entry := range entries {
			record := filepath.Join(store, "worktrees", entry.Name())
			if strings.HasPrefix(follow(record, "gitdir", ""), top) {
				if err := os.RemoveAll(record); err != nil {
					return err
				}
			}
		}
	}
	if err := os.RemoveAll(w.Path); err != nil {
		return err
	}
	return os.RemoveAll(w.ledgerPath())
}
