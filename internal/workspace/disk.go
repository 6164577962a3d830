package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// A disk looks at a working tree as git does: by paths with slashes, and never
// through a symbolic link. It remembers what it saw.
type disk struct {
	root string
	seen map[string]fs.FileInfo
}

func newDisk(root string) disk { return disk{root, map[string]fs.FileInfo{}} }

func (d disk) path(name string) string { return filepath.Join(d.root, name) }

// stat returns nil if there is nothing at name.
func (d disk) stat(name string) fs.FileInfo {
	info, ok := d.seen[name]
	if !ok {
		if parent := path.Dir(name); parent == "." || isDir(d.stat(parent)) {
			info, _ = os.Lstat(d.path(name))
		}
		d.seen[name] = info
	}
	return info
}

func isDir(info fs.FileInfo) bool { return info != nil && info.IsDir() }

// isFile reports whether git could hold it: a regular file or a symbolic link.
func isFile(info fs.FileInfo) bool {
	return info != nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0)
}

// copyFile makes a new file or link like the one at from, with its mode and time.
func copyFile(to, from string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if cloneFile(to, from) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// copyTree copies the file or folder at from. It leaves out sockets and the like,
// and the entries of from itself that skip names.
func copyTree(to, from string, skip ...string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case isFile(info):
		return copyFile(to, from)
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains(skip, entry.Name()) {
			continue
		}
		if err := copyTree(filepath.Join(to, entry.Name()), filepath.Join(from, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// removeTree is os.RemoveAll for a tree that may have read-only folders, as Go's
// module cache does.
func removeTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what still cannot be removed
		}
		return nil
	})
	return os.RemoveAll(root)
}

// blockedParent returns the parent of name that is a file or a link, or "".
func (d disk) blockedParent(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info := d.stat(dir); info != nil && !info.IsDir() {
			return dir
		}
	}
	return ""
}

// makeParents makes the folders above a project's file. They are the project's,
// so their mode follows the umask.
func makeParents(file string) error { return os.MkdirAll(filepath.Dir(file), 0o777) }

// removeEmptyParents removes the folders that name's removal has emptied.
func (d disk) removeEmptyParents(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if !isDir(newDisk(d.root).stat(dir)) || os.Remove(d.path(dir)) != nil {
			return
		}
	}
}
