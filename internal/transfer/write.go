package transfer

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"handoff/internal/workspace"
)

// ErrTooLarge reports an export that is over MaxSize.
var ErrTooLarge = fmt.Errorf("the export is %w of 1 GB, packed or unpacked", workspace.ErrTooLarge)

// blockSize is the unit of a tar archive.
const blockSize = 512

// An entry is one file of the archive. Its content is data, or else the file at path.
type entry struct {
	name, path string
	data       []byte
	size       int64
}

// Write writes e, and returns its size. If e is over a limit, it writes nothing.
func Write(w io.Writer, e Export) (size int64, err error) {
	entries, err := e.entries()
	if err != nil {
		return 0, err
	}
	size = 4 * blockSize // the hash, and the end of the archive
	for _, one := range entries {
		size += blockSize + (one.size+blockSize-1)/blockSize*blockSize
		if one.size > limitOf(one.name) || size > MaxSize {
			return 0, ErrTooLarge
		}
	}
	sum := sha256.New()
	archive := tar.NewWriter(io.MultiWriter(w, sum))
	for _, one := range entries {
		if err := one.write(archive); err != nil {
			return 0, err
		}
	}
	if err := archive.WriteHeader(entry{name: hashEntry, size: 2 * sha256.Size}.header()); err != nil {
		return 0, err
	}
	if _, err := fmt.Fprintf(archive, "%x", sum.Sum(nil)); err != nil {
		return 0, err
	}
	return size, archive.Close()
}

func (e Export) entries() ([]entry, error) {
	e.Version = Version
	manifest, err := json.Marshal(e.Manifest)
	if err != nil {
		return nil, err
	}
	entries := []entry{{name: manifestEntry, data: manifest}}
	if e.Checkpoint != nil {
		entries = append(entries, entry{name: checkpointEntry, data: e.Checkpoint})
	}
	if e.Bundle != "" {
		entries = append(entries, entry{name: bundleEntry, path: e.Bundle})
	}
	for _, id := range slices.Sorted(maps.Keys(e.LFS)) {
		entries = append(entries, entry{name: lfsPrefix + id, path: e.LFS[id]})
	}
	for i, one := range entries {
		entries[i].size = int64(len(one.data))
		if one.path != "" {
			info, err := os.Stat(one.path)
			if err != nil {
				return nil, err
			}
			entries[i].size = info.Size()
		}
	}
	return entries, nil
}

func (e entry) header() *tar.Header {
	return &tar.Header{Name: e.name, Size: e.size, Mode: 0o600, Typeflag: tar.TypeReg, Format: tar.FormatUSTAR}
}

func (e entry) write(archive *tar.Writer) error {
	if err := archive.WriteHeader(e.header()); err != nil {
		return err
	}
	if e.path == "" {
		_, err := archive.Write(e.data)
		return err
	}
	f, err := os.Open(e.path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(archive, f)
	return err
}

func limitOf(name string) int64 {
	return cmp.Or(map[string]int64{manifestEntry: maxManifest, checkpointEntry: maxCheckpoint, hashEntry: 2 * sha256.Size}[name], MaxSize)
}

// WriteBundle writes the bundle of work to a new file, and sets it in e. It stops as
// soon as that is over the limit. have is as for workspace.Outgoing.WriteBundle.
func (e *Export) WriteBundle(ctx context.Context, path string, work *workspace.Outgoing, have []string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	limited := &limitedWriter{w: f, left: MaxSize}
	e.LFS, err = work.WriteBundle(limited, have)
	if err = errors.Join(err, f.Close()); err == nil {
		err = work.CheckBundleSize(ctx, path, MaxSize)
	}
	if limited.left < 0 || errors.Is(err, workspace.ErrTooLarge) {
		return ErrTooLarge
	}
	e.Bundle, e.Commits = path, &work.Commits
	return err
}

type limitedWriter struct {
	w    io.Writer
	left int64
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	l.left -= int64(len(p))
	if l.left < 0 {
		return 0, ErrTooLarge
	}
	return l.w.Write(p)
}
