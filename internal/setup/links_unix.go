//go:build !windows

package setup

import (
	"io/fs"
	"syscall"
)

func isHardLinked(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}
