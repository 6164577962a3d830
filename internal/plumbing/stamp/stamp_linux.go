package stamp

import (
	"io/fs"
	"syscall"
)

func systemInfo(info fs.FileInfo) (inode, changed int64) {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return int64(s.Ino), s.Ctim.Nano()
	}
	return 0, 0
}
