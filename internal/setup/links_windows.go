package setup

import "io/fs"

// hardLinked is false here, since handoff-cli did not run on Windows.
func hardLinked(fs.FileInfo) bool { return false }
