package workspace

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
)

// ErrTooLarge reports that work is over the limit that the caller gave.
var ErrTooLarge = errors.New("over the limit")

// openPack opens a bundle at the start of its pack.
func openPack(bundle string) (*bufio.Reader, io.Closer, error) {
	f, err := os.Open(bundle)
	if err != nil {
		return nil, nil, err
	}
	pack := bufio.NewReaderSize(f, 64<<10)
	for {
		line, err := pack.ReadSlice('\n')
		if err != nil {
			return nil, nil, errors.Join(errors.New("the bundle has no header"), f.Close())
		}
		if len(line) == 1 {
			return pack, f, nil
		}
	}
}

// The kinds of entry in a pack that hold a change to another object.
const (
	deltaByOffset = 6
	deltaByID     = 7
)

// CheckBundleSize returns ErrTooLarge if a bundle's objects have more than limit bytes
// when unpacked. Git has no such check, and unpacks any size. This one stops as soon as
// the sizes that the pack declares pass the limit.
func (c Commits) CheckBundleSize(ctx context.Context, bundle string, limit int64) error {
	pack, f, err := openPack(bundle)
	if err != nil {
		return err
	}
	defer f.Close()
	var header struct{ Signature, Version, Entries uint32 }
	if err := binary.Read(pack, binary.BigEndian, &header); err != nil {
		return fmt.Errorf("the bundle has no pack: %w", err)
	}
	p := packReader{pack: pack, idBytes: len(c.Tip) / 2, left: uint64(max(limit, 0)), content: bufio.NewReader(nil)}
	for range header.Entries {
		if err := cmp.Or(context.Cause(ctx), p.skipEntry()); err != nil {
			return err
		}
	}
	return nil
}

// A packReader counts the sizes of a pack's objects.
type packReader struct {
	pack     *bufio.Reader
	idBytes  int
	left     uint64 // of the limit
	inflater io.ReadCloser
	content  *bufio.Reader // of the current entry
}

func (p *packReader) skipEntry() error {
	first, err := p.pack.ReadByte()
	kind, size := first>>4&7, uint64(first&15)
	if err == nil && first&0x80 != 0 {
		var high uint64
		high, err = binary.ReadUvarint(p.pack)
		size |= min(high, p.left) << 4
	}
	switch {
	case err != nil:
		return err
	case size > p.left:
		return ErrTooLarge
	case kind == deltaByOffset:
		_, err = binary.ReadUvarint(p.pack) // the offset has another encoding, of the same length
	case kind == deltaByID:
		_, err = p.pack.Discard(p.idBytes)
	}
	if err := cmp.Or(err, p.startContent(size)); err != nil {
		return err
	}
	if kind == deltaByOffset || kind == deltaByID { // it begins with the sizes of its base and its result
		_, baseErr := binary.ReadUvarint(p.content)
		result, err := binary.ReadUvarint(p.content)
		if err := cmp.Or(baseErr, err); err != nil {
			return err
		}
		size = max(size, result)
	}
	if size > p.left {
		return ErrTooLarge
	}
	p.left -= size
	_, err = p.content.WriteTo(io.Discard)
	return err
}

// startContent makes content read the next entry. It reads one byte more than the entry
// declares, so that it reaches the end of an honest one.
func (p *packReader) startContent(size uint64) (err error) {
	if resetter, ok := p.inflater.(zlib.Resetter); ok {
		err = resetter.Reset(p.pack, nil)
	} else {
		p.inflater, err = zlib.NewReader(p.pack)
	}
	p.content.Reset(io.LimitReader(p.inflater, int64(size)+1))
	return err
}

// checkFilesSize returns ErrTooLarge if a commit's files have over limit bytes more than
// those of HEAD. A small tree can name the same object any number of times.
func (g git) checkFilesSize(commit string, limit int64) error {
	size, err := g.filesSize(commit, limit)
	if err != nil || size <= limit {
		return err
	}
	own, _ := g.filesSize("HEAD", math.MaxInt64) // there may be no commit
	if size, err = g.filesSize(commit, limit+own); err != nil || size <= limit+own {
		return err
	}
	return ErrTooLarge
}

// filesSize returns the room that a commit's files take, but stops counting past limit.
func (g git) filesSize(commit string, limit int64) (int64, error) {
	const perFile = 512
	listing, w := io.Pipe()
	defer listing.Close() // which stops git
	go func() { w.CloseWithError(g.run(w, "", "ls-tree", "-r", "-t", "--format=%(objectsize)", commit)) }()
	var total int64
	lines := bufio.NewScanner(listing)
	for total <= limit && lines.Scan() {
		size, _ := strconv.ParseInt(lines.Text(), 10, 64) // a folder has none
		total += size + perFile
	}
	return total, lines.Err()
}
