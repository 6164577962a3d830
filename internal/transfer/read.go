package transfer

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

var (
	errNotExport = errors.New("this is not an export of handoff's\nMake one with `handoff export -o FILE`.")
	errCut       = errors.New("the export is cut short\nCopy it again.")
)

func errAltered(reason string) error {
	return fmt.Errorf("the export is damaged or was altered: %s\nCopy or export it again.", reason)
}

// Bounds on the lists of a manifest.
const (
	// MaxKeys is how many keys, and how many received tips, an export may name.
	MaxKeys  = 64
	maxRoots = 64
)

// Read reads an export to its end, and checks its hash. It puts the large parts in the
// folder dir, under names of its own.
func Read(ctx context.Context, r io.Reader, dir string) (*Export, error) {
	source := &sourceReader{ctx: ctx, r: bufio.NewReaderSize(r, 64<<10), sum: sha256.New()}
	start, err := source.r.Peek(len(workspace.ExportSignature))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(start) == 0 || string(start) != workspace.ExportSignature[:len(start)] {
		return nil, errNotExport
	}
	e, err := readEntries(source, dir)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errCut
	case errors.Is(err, tar.ErrHeader):
		return nil, errAltered("an entry has no valid header")
	case err != nil:
		return nil, err
	}
	return e, e.validate()
}

// A sourceReader counts and hashes what is read.
type sourceReader struct {
	ctx  context.Context
	r    *bufio.Reader
	sum  hash.Hash
	size int64
}

func (s *sourceReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.sum.Write(p[:n])
	s.size += int64(n)
	if s.size > MaxSize {
		return 0, ErrTooLarge
	}
	return n, cmp.Or(context.Cause(s.ctx), err)
}

func readEntries(source *sourceReader, dir string) (*Export, error) {
	e, archive, seen := &Export{LFS: map[string]string{}}, tar.NewReader(source), map[string]bool{}
	for {
		header, err := archive.Next()
		if err != nil {
			return nil, err
		}
		name := header.Name
		id, isLFS := strings.CutPrefix(name, lfsPrefix)
		isLFS = isLFS && len(id) == 2*sha256.Size && workspace.IsCommitID(id)
		// Another format could hold a sparse file, which is larger than its entry.
		if header.Typeflag != tar.TypeReg || header.Format != tar.FormatUSTAR || seen[name] {
			return nil, errAltered(fmt.Sprintf("%q is no plain file, or comes twice", text.Line(name, 100)))
		}
		if header.Size > min(limitOf(name), MaxSize-source.size) {
			return nil, ErrTooLarge
		}
		seen[name] = true
		switch {
		case name == manifestEntry:
			err = e.readManifest(archive)
		case name == checkpointEntry:
			e.Checkpoint, err = io.ReadAll(archive)
		case name == bundleEntry:
			e.Bundle = filepath.Join(dir, bundleEntry)
			err = saveEntry(e.Bundle, archive)
		case isLFS:
			e.LFS[id] = filepath.Join(dir, id)
			err = saveEntry(e.LFS[id], archive)
		case name == hashEntry:
			return e, e.readEnd(source)
		default:
			err = errAltered(fmt.Sprintf("it has an unknown entry %q", text.Line(name, 100)))
		}
		if err != nil {
			return nil, err
		}
	}
}

func (e *Export) readManifest(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	// A newer format may fail to decode, so the version is checked before the error.
	err = json.Unmarshal(data, &e.Manifest)
	switch {
	case e.Version > Version:
		return fmt.Errorf("the export is from a newer handoff: it has format version %d, and this one reads up to %d\nUpgrade handoff here.", e.Version, Version)
	case err != nil || e.Version < 1:
		return errAltered("its manifest cannot be read")
	}
	return nil
}

func saveEntry(path string, r io.Reader) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, r)
	return errors.Join(err, f.Close())
}

// readEnd checks all that follows the header of the hash: the hash, padded to a block,
// and the two empty blocks that end an archive.
func (e *Export) readEnd(source *sourceReader) error {
	e.Hash = hex.EncodeToString(source.sum.Sum(nil))
	want := make([]byte, 3*blockSize)
	copy(want, e.Hash)
	end, err := io.ReadAll(io.LimitReader(source, int64(len(want))+1))
	switch {
	case err != nil:
		return err
	case len(end) < len(want) && bytes.HasPrefix(want, end):
		return errCut
	case !bytes.Equal(end, want):
		return errAltered("its content does not match its hash")
	}
	return nil
}

func (e *Export) validate() error {
	switch {
	case len(e.Keys) == 0 || len(e.Keys) > MaxKeys || slices.ContainsFunc(e.Keys, func(key string) bool { return key == "" || len(key) > 1000 }):
		return errAltered("it does not say which task it is of")
	case len(e.Roots) > maxRoots || e.Commits != nil && len(e.Commits.Received) > MaxKeys:
		return errAltered("its manifest has too many items")
	case (e.Commits == nil) != (e.Bundle == "") || e.Commits == nil && e.Checkpoint == nil:
		return errAltered("a part of it is missing")
	case strings.ContainsAny(e.Origin.Session, `/\*?[`) || len(e.Origin.Session) > 1000:
		return errAltered("the id of its session is a path")
	}
	return nil
}
