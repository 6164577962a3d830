package dsh

import (
	"context"
	"io"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// List implements harness.TranscriptScanner.
func (transcripts) List(ctx context.Context, env harness.Env) ([]harness.Transcript, error) {
	return harness.ListFiles(ctx, transcriptPaths(env), nil)
}

// Scan implements harness.TranscriptScanner. It sets no bookmarks, because the file is compressed.
func (transcripts) Scan(ctx context.Context, t harness.Transcript, _ harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	session, ok := readMetadata(ctx, t.Path, func(*decoder) bool { return true })
	if !ok {
		return harness.Scanned{}, context.Cause(ctx)
	}
	d := new(decoder)
	d.sink = func(e event.Event) {
		e.Basis.Model, e.Subagent = d.session.Model, e.Subagent || d.subagent && !e.Reply
		to.Emit(e)
	}
	err := jsonl.WithFile(ctx, t.Path, func(r io.Reader) error {
		_, err := scan(&tolerantReader{r: r}, func(r *record) bool {
			d.decode(r)
			return true
		})
		return err
	})
	d.flushCalls()
	return harness.Scanned{Session: session, Hidden: d.subagent}, err
}
