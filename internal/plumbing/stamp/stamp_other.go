//go:build !linux && !darwin

package stamp

import "io/fs"

func systemInfo(fs.FileInfo) (inode, changed int64) { return 0, 0 }
