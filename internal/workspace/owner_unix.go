//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a file the owner and group of another, as far as this user may.
func copyOwner(file string, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok && os.Lchown(file, int(stat.Uid), int(stat.Gid)) != nil {
		_ = os.Lchown(file, -1, int(stat.Gid)) // only root may change the owner
	}
}
