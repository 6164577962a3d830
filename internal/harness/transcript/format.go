// Package transcript holds the code that the harnesses' transcript readers share.
//
// A harness supplies a Decoder, which receives the records of a transcript in order
// and passes events to an Emitter. A Format builds a complete harness.TranscriptReader
// from the Decoder. To get a session's metadata, it decodes only the start and the end
// of the file. If the file may contain a rewind, it decodes the file twice: first to
// find the rewound records, and then to emit events.
package transcript

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

const (
	// A session's metadata is read from this many bytes at the start and the end of its transcript.
	headSize = 2 << 20
	tailSize = 64 << 10
	// maxRecordsBeforeID is how many records may come before the one with the session id.
	maxRecordsBeforeID = 16
)

// A Decoder reads one transcript, whose records decode into an R.
type Decoder[R any] interface {
	// Decode handles one record. It must set the Emitter's session id only for a record
	// that no other harness writes, because the id is how a file is recognized.
	Decode(record *R)
	// Finish emits any buffered events, and the data from other files of the session.
	Finish()
}

// A Format is a harness.TranscriptReader for a harness that stores one file per session.
type Format[R any] struct {
	Harness string
	// Paths lists the files that may hold the session id. If id is empty, it lists the
	// files of all sessions.
	Paths      func(env harness.Env, id string) []string
	NewDecoder func(*Emitter) Decoder[R]
	// Records splits a file into records. If it is nil, jsonl.Records is used.
	Records func(r io.Reader, handle func(record []byte) error) (skipped int, err error)
	// RewindMarker is text that every rewind record contains. It is empty if the format
	// has no rewind records.
	RewindMarker string
	// Siblings names the files in a transcript's folder that its Decoder also reads.
	Siblings []string
}

// Sessions implements harness.TranscriptReader.
func (f Format[R]) Sessions(ctx context.Context, env harness.Env, dir string) ([]harness.Session, error) {
	return f.list(ctx, f.Paths(env, ""), dir)
}

// Find implements harness.TranscriptReader.
func (f Format[R]) Find(env harness.Env, id string) (harness.Session, error) {
	sessions, err := f.list(context.Background(), f.Paths(env, id), "")
	if err != nil {
		return harness.Session{}, err
	}
	for _, s := range sessions {
		if s.ID == id {
			return s, nil
		}
	}
	return harness.Session{}, fmt.Errorf("session %s: %w", id, fs.ErrNotExist)
}

// list returns the main sessions of dir. If a session has several files, it uses the newest.
func (f Format[R]) list(ctx context.Context, paths []string, dir string) ([]harness.Session, error) {
	within, seen := harness.DirMatcher(dir), map[string]bool{}
	sessions, err := harness.ListSessions(ctx, paths, func(path string) (harness.Session, bool) {
		em := f.readMetadata(ctx, path, dir)
		return em.Session, em.ID != "" && !em.Hidden && (within(em.Dir) || within(em.MovedFrom))
	})
	return slices.DeleteFunc(sessions, func(s harness.Session) bool {
		duplicate := seen[s.ID]
		seen[s.ID] = true
		return duplicate
	}), err
}

// Recognize implements harness.TranscriptReader.
func (f Format[R]) Recognize(path string) (harness.Session, bool) {
	em := f.readMetadata(context.Background(), path, "")
	return em.Session, em.ID != ""
}

// readMetadata decodes the start and the end of a file, and ignores read errors.
func (f Format[R]) readMetadata(ctx context.Context, path, dir string) *Emitter {
	em := NewEmitter(ctx, harness.Session{Harness: f.Harness, Path: path}, func(event.Event) {})
	em.MetadataOnly, em.ListDir = true, dir
	file, err := jsonl.Open(path)
	if err != nil {
		return em
	}
	defer file.Close()
	d, size := f.NewDecoder(em), 0
	_, _ = f.records(jsonl.SmallReads(io.LimitReader(jsonl.WithContext(ctx, file), jsonl.MaxLine)), func(record []byte) error {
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
		em.SetDirs(em.firstDir, em.Dir)
	}
	return em
}

// Read implements harness.TranscriptReader.
func (f Format[R]) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (int, error) {
	em := NewEmitter(ctx, harness.Session{Path: s.Path, Dir: s.Dir}, emit)
	err := f.read(em)
	em.FillSession(s)
	return em.Skipped, err
}

func (f Format[R]) read(em *Emitter) error {
	if f.mayRewind(em.ctx, em.Path) {
		firstPass := NewEmitter(em.ctx, em.Session, func(event.Event) {})
		firstPass.MetadataOnly = true
		if err := f.decode(firstPass); err != nil {
			return err
		}
		em.rewoundAt = firstPass.rewoundAt
	}
	return f.decode(em)
}

func (f Format[R]) decode(em *Emitter) error {
	return jsonl.WithFile(em.ctx, em.Path, func(r io.Reader) error {
		d := f.NewDecoder(em)
		skipped, err := f.records(r, func(record []byte) error { return decodeRecord(em, d, record) })
		em.Skipped, em.Rewound = em.Skipped+skipped, false
		d.Finish()
		em.FlushCalls()
		return err
	})
}

func (f Format[R]) mayRewind(ctx context.Context, path string) (found bool) {
	if marker := []byte(f.RewindMarker); len(marker) > 0 {
		_ = jsonl.WithFile(ctx, path, func(r io.Reader) error { // decode reports any error later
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
		return jsonl.ErrMalformed
	}
	em.Rewound = em.position < len(em.rewoundAt) && em.rewoundAt[em.position]
	d.Decode(&record)
	return nil
}
