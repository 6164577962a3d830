package jsonl

import (
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// WithFile calls use with the content of a transcript, decompressed if the file is zstd.
func WithFile(path string, use func(io.Reader) error) error {
	file, err := Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var r io.Reader = file
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], 0); err == nil && string(magic[:]) == "\x28\xb5\x2f\xfd" {
		decompressor, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer decompressor.Close()
		r = decompressor
	}
	if err := use(r); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// SmallReads returns a reader that reads at most 32 KB of r per call. It avoids filling a
// large buffer when the caller needs only the start of a file.
func SmallReads(r io.Reader) io.Reader { return smallReader{r} }

type smallReader struct{ io.Reader }

func (s smallReader) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 32<<10)]) }
