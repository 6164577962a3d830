package jsonl

import (
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	batchCount = 6
	batchBytes = 128 << 10
	batchLines = 128
)

// A batch holds lines and the records parsed from them. The records may point into text.
type batch[T any] struct {
	text    []byte
	ends    []int // the end offset of each line in text
	records []T
	lineParser
	parsing sync.WaitGroup
}

// ParseParallel is like Records, but faster for reading a whole transcript. It parses
// lines in parallel, and calls handle for each record, in order, on the caller's
// goroutine.
//
// parse fills in a zero record. If it returns Stop, reading ends and that record is
// not handled. A record may point into its line. Both are valid until handle returns.
func ParseParallel[T any](r io.Reader, parse func(record *T, line []byte) error, handle func(*T)) (skipped int, err error) {
	free, full := make(chan *batch[T], batchCount), make(chan *batch[T], batchCount)
	for range batchCount {
		free <- new(batch[T])
	}
	source := &limitedReader{r: r}
	var stopped atomic.Bool
	go func() {
		defer close(full)
		b := <-free
		send := func() {
			sent := b
			sent.parsing.Go(func() { sent.parse(parse) })
			full <- sent
		}
		for line, readErr := range Lines(source) {
			if readErr != nil && !errors.Is(readErr, ErrLongLine) || stopped.Load() {
				err = readErr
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

	var total lineParser
	for b := range full {
		b.parsing.Wait()
		if !total.stopped {
			for i := range b.records {
				handle(&b.records[i])
			}
			total = lineParser{total.skipped + b.skipped, b.truncated, b.stopped}
			stopped.Store(total.stopped)
		}
		b.text, b.ends, b.records, b.lineParser = b.text[:0], b.ends[:0], b.records[:0], (lineParser{})
		if cap(b.text) > 2*batchBytes {
			b = new(batch[T]) // release the large buffer that a long line needed
		}
		free <- b
	}
	if err != nil && !total.stopped {
		return total.skipped, err
	}
	return total.finalSkipped(source), nil
}

func (b *batch[T]) parse(parse func(*T, []byte) error) {
	keep := func(line []byte) error {
		n := len(b.records)
		records := slices.Grow(b.records, 1)[:n+1]
		clear(records[n:])
		err := parse(&records[n], line)
		if err == nil {
			b.records = records
		}
		return err
	}
	for i, start := 0, 0; i < len(b.ends) && !b.stopped; i, start = i+1, b.ends[i] {
		b.parseLine(b.text[start:b.ends[i]], keep)
	}
}
