package search

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// chunkSize is the size at which a chunk is full. A snippet reads one chunk, and an append
// writes one again.
const chunkSize = 32 << 10

// A chunk is a stretch of a source: one row of the FTS5 table.
type chunk struct {
	entries   entries
	responses responses
}

func (c chunk) size() int { return len(c.entries) + len(c.responses) }

// A packedChunk is a chunk as it is stored.
type packedChunk struct{ entries, responses []byte }

var errDamaged = errors.New("the index is damaged")

// The constructors fail only for a wrong option.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10), zstd.WithEncoderConcurrency(workers()))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(64<<20), zstd.WithDecoderConcurrency(1))
		return d
	})
)

func (c chunk) pack() packedChunk { return packedChunk{compress(c.entries), compress(c.responses)} }

func compress(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return bytes.Clone(encoder().EncodeAll(data, nil)) // the encoder's buffer is as large as data
}

func (p packedChunk) unpack() (chunk, error) {
	text, textErr := decoder().DecodeAll(p.entries, nil)
	used, usedErr := decoder().DecodeAll(p.responses, nil)
	if err := errors.Join(textErr, usedErr); err != nil {
		return chunk{}, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return chunk{text, used}, nil
}
