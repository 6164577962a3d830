// Package stored holds what the readers of stored sessions have in common.
//
// A harness supplies a Decoder, which is given a transcript's records in order
// and tells a Log what they say. A Format makes a whole TranscriptReader of it:
// it describes a session by decoding the two ends of its file, and finds what a
// rewind undid by decoding the file once before it emits anything.
package stored

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

const (
	// A session is described from the start and the end of its transcript.
	headSize = 2 << 20
	tailSize = 64 << 10
	// maxStrangers is how many records may come before one that names the session.
	maxStrangers = 16
)

// A Decoder reads one transcript, whose records decode into an R.
type Decoder[R any] interface {
	// Take sets the log's session id only on a record that no other harness writes.
	Take(record *R)
	// End tells what Take held back, and what the files beside the transcript add.
	End()
}

// A Format is a harness.TranscriptReader of sessions that have a file each.
type Format[R any] struct {
	Harness string
	// Paths lists the files that may hold the session with an id, or any session if
	// it is empty.
	Paths   func(env harness.Env, id string) []string
	Decoder func(*Log) Decoder[R]
	// Records splits a file. It is jsonl.Records if nil.
	Records func(r io.Reader, take func(record []byte) error) (skipped int, err error)
	// Rewind is text that a line must hold to undo earlier ones, if any can.
	Rewind string
}

// Sessions implements harness.TranscriptReader.
func (f Format[R]) Sessions(env harness.Env, dir string) ([]harness.Session, error) {
	return f.list(f.Paths(env, ""), dir), nil
}

// Find implements harness.TranscriptReader.
func (f Format[R]) Find(env harness.Env, id string) (harness.Session, error) {
	for _, s := range f.list(f.Paths(env, id), "") {
		if s.ID == id {
			return s, nil
		}
	}
	return harness.Session{}, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
}

// list returns the main sessions of dir, each by the newest of its files.
func (f Format[R]) list(paths []string, dir string) []harness.Session {
	within, seen := harness.Within(dir), map[string]bool{}
	sessions := harness.List(paths, func(path string) (harness.Session, bool) {
		log := f.describe(path, dir)
		return log.Session, log.ID != "" && !log.Unlisted && within(log.Dir)
	})
	return slices.DeleteFunc(sessions, func(s harness.Session) bool {
		again := seen[s.ID]
		seen[s.ID] = true
		return again
	})
}

// Recognize implements harness.TranscriptReader.
func (f Format[R]) Recognize(path string) (harness.Session, bool) {
	log := f.describe(path, "")
	return log.Session, log.ID != ""
}

// describe goes by what can be read of a file's two ends.
func (f Format[R]) describe(path, dir string) *Log {
	log := NewLog(harness.Session{Harness: f.Harness, Path: path}, func(event.Event) {})
	log.Skimming, log.Sought = true, dir
	file, err := jsonl.Open(path)
	if err != nil {
		return log
	}
	defer file.Close()
	d, size := f.Decoder(log), 0
	_, _ = f.records(jsonl.Sipping(io.LimitReader(file, jsonl.MaxLine)), func(record []byte) error {
		err := take(log, d, record)
		size += len(record)
		if log.Title != "" && log.Model != "" || log.ID != "" && size > headSize || log.ID == "" && log.position > maxStrangers {
			return jsonl.Stop
		}
		return err
	})
	if info, err := file.Stat(); err == nil && log.ID != "" {
		log.UpdatedAt = info.ModTime()
		_, _ = jsonl.Records(io.NewSectionReader(file, max(info.Size()-tailSize, 0), tailSize), func(record []byte) error { return take(log, d, record) })
		d.End()
	}
	return log
}

// Read implements harness.TranscriptReader.
func (f Format[R]) Read(s *harness.Session, emit func(event.Event)) (int, error) {
	log := NewLog(harness.Session{Path: s.Path, Dir: s.Dir}, emit)
	if f.mayRewind(s.Path) {
		rehearsal := NewLog(log.Session, func(event.Event) {})
		rehearsal.Skimming = true
		if err := f.decode(rehearsal); err != nil {
			return 0, err
		}
		log.undone = rehearsal.undone
	}
	err := f.decode(log)
	log.Complete(s)
	return log.Skipped, err
}

func (f Format[R]) decode(log *Log) error {
	return jsonl.WithFile(log.Path, func(r io.Reader) error {
		d := f.Decoder(log)
		skipped, err := f.records(r, func(record []byte) error { return take(log, d, record) })
		log.Skipped, log.Rewound = log.Skipped+skipped, false
		d.End()
		log.Abandon()
		return err
	})
}

func (f Format[R]) mayRewind(path string) (found bool) {
	if mark := []byte(f.Rewind); len(mark) > 0 {
		_ = jsonl.WithFile(path, func(r io.Reader) error { // decoding reports any fault
			for line := range jsonl.Lines(io.LimitReader(r, jsonl.MaxFile)) {
				found = bytes.Contains(line, mark)
				if found {
					break
				}
			}
			return nil
		})
	}
	return found
}

func (f Format[R]) records(r io.Reader, take func([]byte) error) (int, error) {
	if f.Records == nil {
		return jsonl.Records(r, take)
	}
	return f.Records(r, take)
}

func take[R any](log *Log, d Decoder[R], data []byte) error {
	var record R
	log.position++
	if !bytes.HasPrefix(data, []byte("{")) || !jsonl.DecodeLoosely(data, &record) {
		return jsonl.ErrDamaged
	}
	log.Rewound = log.position < len(log.undone) && log.undone[log.position]
	d.Take(&record)
	return nil
}
