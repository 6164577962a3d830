package jsonl

import "io"

const (
	batches      = 4
	batchBytes   = 256 << 10
	batchRecords = 256
)

// A batch is parsed records, and the lines that they may point into.
type batch[T any] struct {
	lines   []byte
	records []T
}

// ParseAhead is Records for reading a whole transcript. It parses on a goroutine
// of its own, while take is given the earlier records, in order, on the caller's.
//
// Parse is given a zero record, and returns Stop to end the reading
// before it. A record may point into its line. Both are valid until take returns.
func ParseAhead[T any](r io.Reader, parse func(record *T, line []byte) error, take func(*T)) (skipped int, err error) {
	free, full := make(chan *batch[T], batches), make(chan *batch[T], batches)
	for range batches {
		free <- new(batch[T])
	}
	go func() {
		defer close(full)
		b := <-free
		skipped, err = Records(r, func(line []byte) error {
			if len(b.records) > 0 && (len(b.records) == batchRecords || len(b.lines)+len(line) > batchBytes) {
				full <- b
				b = <-free
			}
			var record T
			lines, records := append(b.lines, line...), append(b.records, record) //nolint:gocritic // kept only if it parses
			err := parse(&records[len(b.records)], lines[len(b.lines):])
			if err == nil {
				b.lines, b.records = lines, records
			}
			return err
		})
		full <- b
	}()
	for b := range full {
		for i := range b.records {
			take(&b.records[i])
		}
		if b.lines, b.records = b.lines[:0], b.records[:0]; cap(b.lines) > 2*batchBytes {
			*b = batch[T]{} // one long line must not keep its memory
		}
		free <- b
	}
	return skipped, err
}
