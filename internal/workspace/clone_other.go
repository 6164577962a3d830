//go:build !darwin

package workspace

import "errors"

// cloneFile leaves copying to io.Copy, which on Linux is copy-on-write where the
// file system can.
func cloneFile(string, string) error { return errors.ErrUnsupported }
