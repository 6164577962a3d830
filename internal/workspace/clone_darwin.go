package workspace

import "golang.org/x/sys/unix"

// cloneFile makes a copy-on-write copy, where the file system can.
func cloneFile(to, from string) error { return unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) }
