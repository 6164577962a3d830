package run

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"handoff/internal/event"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/store"
)

// This file reads a part of a run's events, in time that does not grow with the
// rest. An offset is a number of bytes into their file, at the start of a line.

// ErrFarBehind reports that more has been written than a reader would take.
var ErrFarBehind = errors.New("too many new events")

// EventsEnd returns the offset after a run's last complete event.
func EventsEnd(st *store.Store, r *store.Run) int64 {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return 0
	}
	defer f.Close()
	end, _ := f.Seek(0, io.SeekEnd)
	back := backReader{file: f, start: end}
	if line, _ := back.line(); !bytes.HasSuffix(line, []byte("\n")) {
		end -= int64(len(line))
	}
	return end
}

// EventsAfter returns the events from an offset on, and the offset after them. It
// fails with ErrFarBehind if they take more than limit bytes.
func EventsAfter(st *store.Store, r *store.Run, offset, limit int64) (events []event.Event, next int64, err error) {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return nil, offset, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, offset, limit+1))
	if int64(len(data)) > limit {
		return nil, offset, ErrFarBehind
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		events = appendEvent(events, line)
	}
	return events, offset + int64(len(data)), err
}

// EventsBefore returns the events that end at an offset, and the offset of the
// first. It stops once it has count whole ones, or has read size bytes.
func EventsBefore(st *store.Store, r *store.Run, offset int64, count int, size int64) (events []event.Event, start int64, err error) {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	back := backReader{file: f, start: offset}
	for start = offset; start > 0 && count > 0 && offset-start < size; {
		line, err := back.line()
		if err != nil {
			return nil, 0, err
		}
		start -= int64(len(line))
		known := len(events)
		events = appendEvent(events, line)
		if len(events) > known && !events[known].Partial {
			count--
		}
	}
	slices.Reverse(events)
	return events, start, nil
}

// appendEvent skips a line that a crash cut short.
func appendEvent(events []event.Event, line []byte) []event.Event {
	var e event.Event
	if jsonl.Decode(line, &e) != nil {
		return events
	}
	return append(events, e)
}

// A backReader reads a file's lines from the last to the first.
type backReader struct {
	file   *os.File
	start  int64 // of unread
	unread []byte
}

// line returns the line before the last one returned, with its newline.
func (b *backReader) line() ([]byte, error) {
	for {
		if i := bytes.LastIndexByte(b.unread[:max(len(b.unread)-1, 0)], '\n'); i >= 0 || b.start == 0 {
			line := b.unread[i+1:]
			b.unread = b.unread[:i+1]
			return line, nil
		}
		more := make([]byte, min(b.start, int64(max(len(b.unread), 16<<10))))
		b.start -= int64(len(more))
		if _, err := b.file.ReadAt(more, b.start); err != nil {
			return nil, err
		}
		b.unread = slices.Concat(more, b.unread)
	}
}
