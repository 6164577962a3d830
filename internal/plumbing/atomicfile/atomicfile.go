// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const tempPattern = ".handoff-*.tmp"

// Write replaces the file at path. It follows a symbolic link and keeps an
// existing file's mode. A new file is 0600, in new folders that are 0700.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return writeViaTemp(path, data, mode, os.Rename)
}

// Create writes a new file, and fails with fs.ErrExist if path is taken.
func Create(path string, data []byte) error {
	return writeViaTemp(path, data, 0o600, os.Link)
}

// Sweep removes what a killed writer left in dir. No other may be writing there.
func Sweep(dir string) {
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

// unwrapPathError drops the temporary file's name from an error.
func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Exists reports whether a path is taken, if only by a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
