package transcript

import (
	"cmp"
	"context"
	"path/filepath"

	"handoff/internal/event"
	"handoff/internal/harness"
)

// List implements harness.TranscriptScanner.
func (f Format[R]) List(ctx context.Context, env harness.Env) ([]harness.Transcript, error) {
	return harness.ListFiles(ctx, f.Paths(env, ""), func(path string) (siblings []string) {
		for _, name := range f.Siblings {
			siblings = append(siblings, filepath.Join(filepath.Dir(path), name))
		}
		return siblings
	})
}

// Scan implements harness.TranscriptScanner. It sets no bookmarks.
func (f Format[R]) Scan(ctx context.Context, t harness.Transcript, _ harness.Bookmark, to harness.Sink) (harness.Scanned, error) {
	described := f.readMetadata(ctx, t.Path, "")
	if described.ID == "" {
		return harness.Scanned{}, context.Cause(ctx)
	}
	if described.Hidden {
		to = harness.SubagentSink{Sink: to}
	}
	em := NewEmitter(ctx, harness.Session{Path: t.Path, Dir: described.Dir}, to.Emit)
	em.OnResponse = to.Emit
	err := f.read(em)
	described.Title = cmp.Or(em.Title, described.Title) // the first prompt may have been rewound
	return harness.Scanned{Session: described.Session, Hidden: described.Hidden}, err
}

// EmitResponse reports what one response of a model used, also if it was rewound.
func (em *Emitter) EmitResponse(id, model string, tokens event.Tokens) {
	if em.OnResponse != nil {
		e := harness.Response(id, model, tokens)
		e.Time = em.now
		em.OnResponse(e)
	}
}
