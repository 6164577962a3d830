package dsh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// headSize is how many bytes of a transcript are searched for its title.
const headSize = 2 << 20

// transcripts implements harness.TranscriptReader.
type transcripts struct{}

func homeDir(env harness.Env) string { return cmp.Or(env("DSH_HOME"), env.UserHome(".dsh")) }

// transcriptPaths lists the transcripts. Each is in a folder named after its session id.
func transcriptPaths(env harness.Env) []string {
	return harness.Glob(filepath.Join(homeDir(env), "sessions"), "*/*/session.jsonl.zstd", "*/*/session.jsonl")
}

func (transcripts) Sessions(ctx context.Context, env harness.Env, dir string) ([]harness.Session, error) {
	within := harness.DirMatcher(dir)
	return harness.ListSessions(ctx, transcriptPaths(env), func(path string) (harness.Session, bool) {
		return readMetadata(ctx, path, func(d *decoder) bool { return !d.subagent && within(d.session.Dir) })
	})
}

func (t transcripts) Find(env harness.Env, id string) (harness.Session, error) {
	for _, path := range transcriptPaths(env) {
		if filepath.Base(filepath.Dir(path)) == id {
			if s, ok := t.Recognize(path); ok {
				return s, nil
			}
		}
	}
	return harness.Session{}, fmt.Errorf("DSH session %s: %w", id, fs.ErrNotExist)
}

func (transcripts) Recognize(path string) (harness.Session, bool) {
	return readMetadata(context.Background(), path, func(*decoder) bool { return true })
}

// readMetadata reads a session's metadata from the start of its transcript. It stops
// after the header if wanted returns false.
func readMetadata(ctx context.Context, path string, wanted func(*decoder) bool) (harness.Session, bool) {
	d := &decoder{session: harness.Session{Harness: "dsh", Path: path}, sink: func(event.Event) {}}
	// Errors are ignored: the records read before an error still give usable metadata.
	_ = jsonl.WithFile(ctx, path, func(r io.Reader) error {
		_, err := scan(jsonl.SmallReads(io.LimitReader(r, headSize)), func(r *record) bool {
			d.decode(r)
			return d.session.ID != "" && wanted(d) && r.Type != "step/end"
		})
		return err
	})
	if info, err := os.Stat(path); err == nil {
		d.session.UpdatedAt = info.ModTime()
	}
	return d.session, d.session.ID != "" && wanted(d)
}

func (transcripts) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (skipped int, err error) {
	d := &decoder{sink: emit}
	err = jsonl.WithFile(ctx, s.Path, func(r io.Reader) (err error) {
		reader := &tolerantReader{r: r}
		skipped, err = scan(reader, func(r *record) bool {
			d.decode(r)
			return true
		})
		if reader.decompressErr != nil && ctx.Err() == nil {
			skipped++
			emit(event.Event{Kind: event.Error, Text: "the rest of the transcript cannot be unpacked: " + reader.decompressErr.Error()})
		}
		return err
	})
	d.flushCalls()
	s.Title, s.Model = cmp.Or(d.session.Title, s.Title), cmp.Or(d.session.Model, s.Model)
	return skipped, err
}

// scan passes each record of r to handle, until handle returns false.
func scan(r io.Reader, handle func(*record) bool) (skipped int, err error) {
	return jsonl.Records(r, func(line []byte) error {
		// Most lines are chunks of a reply. Skip them, because a later record has the whole reply.
		if bytes.HasPrefix(line, []byte(`{"type":"assistant/chunk",`)) && bytes.Count(line, []byte(`"seq":`)) == 1 {
			return nil
		}
		var r record
		if err := jsonl.Decode(line, &r); err != nil {
			return err
		}
		if !handle(&r) {
			return jsonl.Stop
		}
		return nil
	})
}

// A tolerantReader turns a decompression error into EOF, and stores the error. A
// truncated last frame is not an error, because it may still be being written.
type tolerantReader struct {
	r             io.Reader
	decompressErr error
}

func (f *tolerantReader) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	if _, unreadable := errors.AsType[*fs.PathError](err); err == nil || unreadable {
		return n, err
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		f.decompressErr = err
	}
	return n, io.EOF
}
