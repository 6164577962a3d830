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

// This file reads part of a run's events file. The time that it takes does not depend
// on the size of the file. An offset counts bytes, and is always at the start of a line.

// A storedEvent is an event and the offset of its line.
type storedEvent struct {
	event.Event
	offset int64
}

// errFarBehind reports that there are more new events than the reader's limit.
var errFarBehind = errors.New("too many new events")

// eventsEnd returns the offset after a run's last complete event.
func eventsEnd(st *store.Store, r *store.Run) int64 {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return 0
	}
	defer f.Close()
	end, _ := f.Seek(0, io.SeekEnd)
	reverse := reverseReader{file: f, start: end}
	if line, _ := reverse.line(); !bytes.HasSuffix(line, []byte("\n")) {
		end -= int64(len(line))
	}
	return end
}

// eventsAfter returns the events from an offset on, and the offset after them. It
// fails with errFarBehind if they take more than limit bytes.
func eventsAfter(st *store.Store, r *store.Run, offset, limit int64) (events []storedEvent, next int64, err error) {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return nil, offset, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, offset, limit+1))
	if int64(len(data)) > limit {
		return nil, offset, errFarBehind
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		events = appendEvent(events, line, offset)
		offset += int64(len(line))
	}
	return events, offset, err
}

// eventsBefore returns the events that end at an offset, and the offset of the
// first. It stops once it has count whole events, or has read size bytes.
func eventsBefore(st *store.Store, r *store.Run, offset int64, count int, size int64) (events []storedEvent, start int64, err error) {
	f, err := os.Open(st.Home.Events(r.ID))
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	reverse := reverseReader{file: f, start: offset}
	for start = offset; start > 0 && count > 0 && offset-start < size; {
		line, err := reverse.line()
		if err != nil {
			return nil, 0, err
		}
		start -= int64(len(line))
		known := len(events)
		events = appendEvent(events, line, start)
		if len(events) > known && !events[known].Partial {
			count--
		}
	}
	slices.Reverse(events)
	return events, start, nil
}

// appendEvent decodes line and appends it. It skips a line that a crash left incomplete.
func appendEvent(events []storedEvent, line []byte, offset int64) []storedEvent {
	var e event.Event
	if jsonl.Decode(line, &e) != nil {
		return events
	}
	return append(events, storedEvent{e, offset})
}

// A reverseReader reads a file's lines from the last to the first.
type reverseReader struct {
	file   *os.File
	start  int64 // the offset at which unread begins
	unread []byte
}

// line returns the line before the last one returned, with its newline.
func (b *reverseReader) line() ([]byte, error) {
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
