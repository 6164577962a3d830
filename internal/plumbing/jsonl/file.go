package jsonl

import (
	"context"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// WithFile calls use with the content of a transcript, decompressed if the file is zstd.
// If ctx ends, reading fails and WithFile returns the cause, whatever use returns.
func WithFile(ctx context.Context, path string, use func(io.Reader) error) error {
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
	err = use(WithContext(ctx, r))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// WithContext returns a reader of r that fails with the cause of ctx once ctx has ended.
// It checks ctx once for each buffer that is filled, so it adds no cost to a record.
func WithContext(ctx context.Context, r io.Reader) io.Reader { return contextReader{ctx, r} }

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.r.Read(p)
}

// SmallReads returns a reader that reads at most 32 KB of r per call. It avoids filling a
// large buffer when the caller needs only the start of a file.
func SmallReads(r io.Reader) io.Reader { return smallReader{r} }

type smallReader struct{ io.Reader }

func (s smallReader) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 32<<10)]) }
