package pi

import (
	"context"
	"io"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// List implements harness.TranscriptScanner.
func (t transcripts) List(ctx context.Context, env harness.Env) ([]harness.Transcript, error) {
	return harness.ListFiles(ctx, t.files(env), nil)
}

// Scan implements harness.TranscriptScanner. A bookmark follows a live entry after which no
// call is open, and its State is that entry's id.
func (t transcripts) Scan(ctx context.Context, stored harness.Transcript, from harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	found, ok := t.describe(ctx, stored.Path, harness.DirMatcher(""))
	if !ok {
		return harness.Scanned{}, context.Cause(ctx)
	}
	file, err := jsonl.Open(stored.Path)
	if err != nil {
		return found, err
	}
	defer file.Close()
	rest := io.NewSectionReader(file, from.Offset, jsonl.MaxFile)
	rewound, err := rewoundEntries(jsonl.WithContext(ctx, rest))
	if err != nil {
		return found, err
	}
	size, _ := rest.Seek(0, io.SeekCurrent) // the file may be growing: both passes read the same bytes

	raw, resumed := from.State.(jsonl.Raw)
	last, needsRescan := jsonl.As[string](raw), false
	var e entry
	d := decoder{dir: found.Dir, emit: func(out event.Event) {
		out.Time = e.Time
		if out.Kind == event.Usage {
			out.Basis.Model = e.Message.model()
		}
		if !rewound[e.ID] || out.Kind == event.Command || out.Kind == event.Edit || out.Kind == event.Usage {
			to.Emit(out)
		}
	}}
	err = jsonl.RecordsWithOffsets(jsonl.WithContext(ctx, io.NewSectionReader(file, from.Offset, size)), func(line []byte) error {
		if err := e.parse(line); err != nil {
			return err
		}
		if e.ID != "" && e.Type != "session" {
			needsRescan, last = resumed && e.Parent != last, e.ID // it starts a branch
		}
		if needsRescan {
			return jsonl.Stop
		}
		d.decodeEntry(&e)
		return nil
	}, func(offset int64) {
		if len(d.pendingCalls) == 0 && !rewound[last] {
			to.Mark(harness.Bookmark{Offset: from.Offset + offset, State: last})
		}
	})
	if needsRescan {
		return found, harness.ErrRescan
	}
	d.flushCalls()
	return found, err
}
