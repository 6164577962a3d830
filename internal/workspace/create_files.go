package workspace

import (
	"cmp"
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

// fill makes the refs, the folder and its files.
func (b *builder) fill() error {
	if err := os.MkdirAll(filepath.Dir(b.Path), 0o700); err != nil {
		return err
	}
	b.Incomplete = b.Deferred
	if b.Incomplete {
		if err := b.save(); err != nil {
			return err
		}
	}
	top := b.Parts[0]
	refs := fmt.Sprintf("create refs/heads/%s %s\nupdate %s/start %s\nupdate %[3]s/tip %[2]s\n", b.Branch, b.Tip, b.Refs, top.Start)
	kept := map[string]bool{top.Applied: true}
	for _, d := range b.Dependencies {
		kept[d.Source], kept[d.End] = true, true
	}
	delete(kept, "")
	for commit := range kept {
		refs += fmt.Sprintf("update %s/kept/%s %[2]s\n", b.Refs, commit)
	}
	if _, err := b.user.output(refs, "update-ref", "--stdin"); err != nil {
		b.Removed = true // the branch, if there is one, is someone else's
		return err
	}
	if b.options.Later && b.nested == nil && b.options.Parent == nil {
		b.NoFolder = true
		return b.save()
	}
	if err := b.addWorktree(b.user); err != nil {
		return err
	}
	if err := matchBytes(b.top(), b.model); err != nil {
		return err
	}
	if err := b.addNestedRepositories(); err != nil {
		return err
	}
	if err := b.copyIncludes(b.user); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Dir, 0o777); err != nil { // it may be empty or ignored
		return err
	}
	b.Incomplete = false
	return b.save()
}

// addWorktree checks out the branch at Path. Git gives it user's sparse checkout.
func (c *Checkout) addWorktree(user *repository) error {
	if err := os.Mkdir(c.Path, 0o700); err != nil {
		return err
	}
	// The second --force replaces git's note of an earlier attempt that was killed.
	if err := user.do("worktree", "add", "--quiet", "--force", "--force", "--no-checkout", c.Path, c.Branch); err != nil {
		return err
	}
	top := c.Parts[0]
	top.GitDir = readPointer(c.Path, ".git", "")
	// git-crypt looks for its key in the worktree's own git folder.
	if keys := filepath.Join(user.gitDir, "git-crypt"); atomicfile.Exists(keys) {
		if err := copyTree(filepath.Join(top.GitDir, "git-crypt"), keys); err != nil {
			return err
		}
	}
	return checkOutHead(c.top())
}

// checkOutHead makes a new working tree's files those of its HEAD. An LFS file whose
// content cannot be had stays a pointer, as it is for the user.
func checkOutHead(r *repository) error {
	return r.withEnv("GIT_LFS_SKIP_DOWNLOAD_ERRORS=1").do("read-tree", "--reset", "-u", "HEAD")
}

// recreate checks out the branch, if that was left for later or someone deleted the worktree's folder.
func (c *Checkout) recreate() error {
	user, err := openUsers(c.ctx, c.Origin, c.objects)
	if err != nil {
		return err
	}
	tip, err := c.currentTip(c.Parts[0])
	if err != nil {
		return err
	}
	if err := user.do("update-ref", "refs/heads/"+c.Branch, tip); err != nil {
		return err
	}
	// Until the last save, a folder is what a killed checkout left, and holds nobody's work.
	c.Parts, c.TemporaryCommit, c.Setup, c.NoFolder = c.Parts[:1], "", "", true
	if err := cmp.Or(c.save(), c.moveToTrash()); err != nil {
		return err
	}
	c.NoFolder = false
	if err := c.addWorktree(user); err != nil {
		return errors.Join(err, removeTree(c.Path))
	}
	if err := c.copyIncludes(user); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(c.Dir, 0o777), c.save())
}

// matchBytes replaces each file of a new checkout that differs from the model's,
// although git stores the same for both. Usually the line endings differ.
func matchBytes(r, model *repository) error {
	if model == nil {
		return nil
	}
	tracked, _, err := r.trackedFiles()
	if err != nil {
		return err
	}
	// Files are converted only by attributes, or by core.autocrlf.
	settings, err := r.lookUp("config", "--get-regexp", `^core\.(autocrlf|attributesfile)$`)
	if err != nil {
		return err
	}
	if settings == "" && !atomicfile.Exists(filepath.Join(r.store, "info", "attributes")) &&
		!slices.ContainsFunc(tracked, func(name string) bool { return path.Base(name) == ".gitattributes" }) {
		return nil
	}
	ours, theirs := newDisk(r.root), newDisk(model.root)
	var copied []string
	for _, name := range tracked {
		have, want := ours.stat(name), theirs.stat(name)
		if have == nil || want == nil || !have.Mode().IsRegular() || !want.Mode().IsRegular() || have.Size() == want.Size() {
			continue
		}
		if err := errors.Join(os.Remove(ours.path(name)), copyFile(ours.path(name), theirs.path(name))); err != nil {
			return err
		}
		copied = append(copied, name)
	}
	if err := r.forPaths(copied, "update-index", "-z", "--stdin"); err != nil || copied == nil {
		return err
	}
	return checkOutHead(r) // for a file that the user has edited in the meantime
}

// includeFile names the ignored files that a new worktree gets, in the syntax of .gitignore.
const includeFile = ".worktreeinclude"

// copyIncludes copies the user's files that includeFile matches and git ignores. It
// overwrites nothing.
func (c *Checkout) copyIncludes(user *repository) error {
	patterns := filepath.Join(user.root, includeFile)
	if !atomicfile.Exists(patterns) {
		return nil
	}
	matched, err := user.list("ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil || len(matched) == 0 {
		return err
	}
	ignored, err := user.output("./"+strings.Join(matched, "\x00./"), "check-ignore", "-z", "--stdin")
	if err != nil && exitCode(err) != 1 { // 1 says that none is
		return err
	}
	target := newDisk(c.Path)
	for _, name := range records(ignored) {
		name = path.Clean(name)
		from := filepath.Join(user.root, name)
		if target.stat(name) != nil || target.blockedParent(name) != "" || strings.HasPrefix(from, filepath.Dir(c.Path)) {
			continue
		}
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		if err := errors.Join(makeParents(target.path(name)), copyTree(target.path(name), from)); err != nil {
			return fmt.Errorf("copy what %s names: %w", includeFile, err)
		}
		c.HasIncludes = true
	}
	return nil
}
