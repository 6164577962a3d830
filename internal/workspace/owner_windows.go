package workspace

import "io/fs"

// copyOwner does nothing: a file inherits its permissions from its folder.
func copyOwner(string, fs.FileInfo) {}
