package workspace

import (
	"os"
	"path/filepath"
)

// InMainCheckout returns the top of the project that holds dir, as Project does, and the
// folder there that corresponds to dir. It starts no process, and dir need not exist.
func InMainCheckout(dir string) (top, folder string) {
	dir = realPath(dir)
	for root := dir; filepath.IsAbs(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			top = root
			if store := readPointer(readPointer(root, ".git", root), "commondir", root); filepath.Base(store) == ".git" {
				top = realPath(filepath.Dir(store))
			}
			return top, filepath.Join(top, dir[len(root):])
		}
		if root == filepath.Dir(root) {
			break
		}
	}
	return dir, dir
}
