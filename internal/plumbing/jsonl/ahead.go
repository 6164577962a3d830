package jsonl

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

const (
	batches    = 6
	batchBytes = 256 << 10
	batchLines = 256
)

// A batch is lines, and the records parsed from them, which may point into them.
type batch[T any] struct {
	text    []byte
	ends    []int // of each line in text
	records []T
	tally
	parsing sync.WaitGroup
}

// ParseAhead is Records for reading a whole transcript. It parses several lines at
// once, while take is given the earlier records, in order, on the caller's goroutine.
//
// Parse is given a zero record, and returns Stop to end the reading
// before it. A record may point into its line. Both are valid until take returns.
func ParseAhead[T any](r io.Reader, parse func(record *T, line []byte) error, take func(*T)) (skipped int, err error) {
	free, full := make(chan *batch[T], batches), make(chan *batch[T], batches)
	for range batches {
		free <- new(batch[T])
	}
	source := &bounded{r: r}
	var enough atomic.Bool
	go func() {
		defer close(full)
		b := <-free
		send := func() {
			sent := b
			sent.parsing.Go(func() { sent.parse(parse) })
			full <- sent
		}
		for line, failure := range Lines(source) {
			if failure != nil && !errors.Is(failure, ErrLongLine) || enough.Load() {
				err = failure
				break
			}
			if len(b.ends) > 0 && (len(b.ends) == batchLines || len(b.text)+len(line) > batchBytes) {
				send()
				b = <-free
			}
			b.text = append(b.text, line...)
			b.ends = append(b.ends, len(b.text))
		}
		send()
	}()

	var all tally
	for b := range full {
		b.parsing.Wait()
		if !all.stopped {
			for i := range b.records {
				take(&b.records[i])
			}
			all = tally{all.skipped + b.skipped, b.cut, b.stopped}
			enough.Store(all.stopped)
		}
		b.text, b.ends, b.records, b.tally = b.text[:0], b.ends[:0], b.records[:0], (tally{})
		if cap(b.text) > 2*batchBytes {
			b = new(batch[T]) // one long line must not keep its memory
		}
		free <- b
	}
	if err != nil && !all.stopped {
		return all.skipped, err
	}
	return all.lost(source), nil
}

func (b *batch[T]) parse(parse func(*T, []byte) error) {
	keep := func(line []byte) error {
		var record T
		records := append(b.records, record) //nolint:gocritic // kept only if it parses
		err := parse(&records[len(b.records)], line)
		if err == nil {
			b.records = records
		}
		return err
	}
	for i, start := 0, 0; i < len(b.ends) && !b.stopped; i, start = i+1, b.ends[i] {
		b.pass(b.text[start:b.ends[i]], keep)
	}
}
