package setup

import "io/fs"

// isHardLinked always returns false, because handoff-cli did not run on Windows.
func isHardLinked(fs.FileInfo) bool { return false }
