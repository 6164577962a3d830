// Package run is a run's files and its lock, as every process sees them: the
// events, the progress and the result.
//
// A job's supervisor holds a file lock for as long as it lives. So any process can
// wait for a job by waiting for the lock, and can tell a running run from an
// abandoned one without trusting a process id.
package run

import (
	"os"
	"path/filepath"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
)

// Mark returns the environment entry that all of a run's processes have.
func Mark(r *store.Run) string { return "HANDOFF_MARK=" + r.UUID }

// Folder returns dir, or the working directory for "", as an absolute path. It
// refuses a folder that does not exist.
func Folder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", refusal.Errorf("no such folder: %s\nChoose one with --cwd.", dir)
	}
	return dir, nil
}

// OpenStderr opens or creates the file for a supervisor's standard error. It goes through an
// os.Root, because only then does Windows let the file be removed while it is open.
func OpenStderr(path string) (*os.File, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.OpenFile(filepath.Base(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// OpenForAppend opens or creates one of a run's files.
func OpenForAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
