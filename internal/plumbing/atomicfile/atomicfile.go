// Package atomicfile writes files atomically: a reader never sees a partly written file.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

const tempPattern = ".handoff-*.tmp"

// Write replaces the file at path. It follows a symbolic link and keeps the mode of an
// existing file. A new file gets mode 0600, and new parent folders get 0700.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return writeViaTemp(path, data, mode, rename)
}

// rename is os.Rename. Windows refuses to replace a file while another process reads it,
// so there it tries again for two seconds.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for tries := 0; runtime.GOOS == "windows" && err != nil && tries < 100; tries++ {
		time.Sleep(20 * time.Millisecond)
		err = os.Rename(from, to)
	}
	return err
}

// Create writes a new file. It fails with fs.ErrExist if path exists.
func Create(path string, data []byte) error {
	return writeViaTemp(path, data, 0o600, os.Link)
}

// RemoveTempFiles removes the temporary files that killed writers left in dir. No other process
// may be writing to dir during the call.
func RemoveTempFiles(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), tempPattern)
	for _, name := range names {
		os.Remove(filepath.Join(dir, name))
	}
}

func writeViaTemp(path string, data []byte, mode fs.FileMode, install func(from, to string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, tempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: unwrapPathError(err)}
	}
	return install(f.Name(), path)
}

// unwrapPathError returns the error inside a PathError, so that the message does not
// name a temporary file.
func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Exists reports whether path exists. A broken symbolic link counts as existing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
