// Package stored holds what the readers of stored sessions have in common.
//
// A harness supplies a Decoder, which is given a transcript's records in order
// and tells a Log what they say. A Format makes a whole TranscriptReader of it:
// it describes a session by decoding the two ends of its file, and finds what a
// rewind undid by decoding the file once before it emits anything.
package transcript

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
	// maxRecordsBeforeID is how many records may come before one that names the session.
	maxRecordsBeforeID = 16
)

// A Decoder reads one transcript, whose records decode into an R.
type Decoder[R any] interface {
	// Decode sets the log's session id only on a record that no other harness writes.
	Decode(record *R)
	// Finish tells what Take held back, and what the files beside the transcript add.
	Finish()
}

// A Format is a harness.TranscriptReader of sessions that have a file each.
type Format[R any] struct {
	Harness string
	// Paths lists the files that may hold the session with an id, or any session if
	// it is empty.
	Paths      func(env harness.Env, id string) []string
	NewDecoder func(*Emitter) Decoder[R]
	// Records splits a file. It is jsonl.Records if nil.
	Records func(r io.Reader, handle func(record []byte) error) (skipped int, err error)
	// RewindMarker is text that a line must hold to undo earlier ones, if any can.
	RewindMarker string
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
		em := f.readMetadata(path, dir)
		return em.Session, em.ID != "" && !em.Hidden && within(em.Dir)
	})
	return slices.DeleteFunc(sessions, func(s harness.Session) bool {
		duplicate := seen[s.ID]
		seen[s.ID] = true
		return duplicate
	})
}

// Recognize implements harness.TranscriptReader.
func (f Format[R]) Recognize(path string) (harness.Session, bool) {
	em := f.readMetadata(path, "")
	return em.Session, em.ID != ""
}

// readMetadata goes by what can be read of a file's two ends.
func (f Format[R]) readMetadata(path, dir string) *Emitter {
	em := NewEmitter(harness.Session{Harness: f.Harness, Path: path}, func(event.Event) {})
	em.MetadataOnly, em.ListDir = true, dir
	file, err := jsonl.Open(path)
	if err != nil {
		return em
	}
	defer file.Close()
	d, size := f.NewDecoder(em), 0
	_, _ = f.records(jsonl.Sipping(io.LimitReader(file, jsonl.MaxLine)), func(record []byte) error {
		err := decodeRecord(em, d, record)
		size += len(record)
		if em.Title != "" && em.Model != "" || em.ID != "" && size > headSize || em.ID == "" && em.position > maxRecordsBeforeID {
			return jsonl.Stop
		}
		return err
	})
	if info, err := file.Stat(); err == nil && em.ID != "" {
		em.UpdatedAt = info.ModTime()
		_, _ = jsonl.Records(io.NewSectionReader(file, max(info.Size()-tailSize, 0), tailSize), func(record []byte) error { return decodeRecord(em, d, record) })
		d.Finish()
	}
	return em
}

// Read implements harness.TranscriptReader.
func (f Format[R]) Read(s *harness.Session, emit func(event.Event)) (int, error) {
	em := NewEmitter(harness.Session{Path: s.Path, Dir: s.Dir}, emit)
	if f.mayRewind(s.Path) {
		firstPass := NewEmitter(em.Session, func(event.Event) {})
		firstPass.MetadataOnly = true
		if err := f.decode(firstPass); err != nil {
			return 0, err
		}
		em.rewoundAt = firstPass.rewoundAt
	}
	err := f.decode(em)
	em.FillSession(s)
	return em.Skipped, err
}

func (f Format[R]) decode(em *Emitter) error {
	return jsonl.WithFile(em.Path, func(r io.Reader) error {
		d := f.NewDecoder(em)
		skipped, err := f.records(r, func(record []byte) error { return decodeRecord(em, d, record) })
		em.Skipped, em.Rewound = em.Skipped+skipped, false
		d.Finish()
		em.FlushCalls()
		return err
	})
}

func (f Format[R]) mayRewind(path string) (found bool) {
	if marker := []byte(f.RewindMarker); len(marker) > 0 {
		_ = jsonl.WithFile(path, func(r io.Reader) error { // decoding reports any fault
			for line := range jsonl.Lines(io.LimitReader(r, jsonl.MaxFile)) {
				found = bytes.Contains(line, marker)
				if found {
					break
				}
			}
			return nil
		})
	}
	return found
}

func (f Format[R]) records(r io.Reader, handle func([]byte) error) (int, error) {
	if f.Records == nil {
		return jsonl.Records(r, handle)
	}
	return f.Records(r, handle)
}

func decodeRecord[R any](em *Emitter, d Decoder[R], data []byte) error {
	var record R
	em.position++
	if !bytes.HasPrefix(data, []byte("{")) || !jsonl.DecodeLoosely(data, &record) {
		return jsonl.ErrDamaged
	}
	em.Rewound = em.position < len(em.rewoundAt) && em.rewoundAt[em.position]
	d.Decode(&record)
	return nil
}
