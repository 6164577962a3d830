package codex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

// A historyFile is one file of a session's history. Only the records whose ordinal is
// below end are live. Forking starts a new file that refers to its base file. In current
// versions, rewinding does too.
type historyFile struct {
	path      string
	end       int64
	inherited bool // it belongs to the session that this one was forked from
}

// noEnd is the end of a file whose records are all live.
const noEnd = math.MaxInt64

func (transcripts) Read(ctx context.Context, s *harness.Session, emit func(event.Event)) (skipped int, err error) {
	files, missing := historyFiles(ctx, s.Path)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if missing != "" {
		skipped++
		emit(event.Event{Kind: event.Error, Text: fmt.Sprintf("the history before this fork is missing: no transcript of session %s", missing)})
	}
	undone, err := findUndonePrompts(ctx, files)
	if err != nil {
		return skipped, err
	}
	var found harness.Session
	d := newDecoder(&found, emit)
	d.undonePrompts = undone
	damaged, err := d.read(ctx, files)
	s.ID, s.Dir, s.Model = cmp.Or(found.ID, s.ID), cmp.Or(harness.LastDir(found.Dir, d.dir), s.Dir), cmp.Or(found.Model, s.Model)
	return skipped + damaged, err
}

// findUndonePrompts returns the numbers of the prompts that were rewound. A rewind is recorded
// after the turns that it undoes, so a session that has any is first read just to find them.
func findUndonePrompts(ctx context.Context, files []historyFile) (undone map[int]bool, err error) {
	firstPass := newDecoder(new(harness.Session), func(event.Event) {})
	firstPass.findingRewinds = true
	if slices.ContainsFunc(files, func(f historyFile) bool { return f.hasRewind(ctx) }) {
		_, err = firstPass.read(ctx, files)
	}
	return firstPass.undonePrompts, err
}

// historyFiles returns the files that hold a transcript's history, oldest first. If an
// older file cannot be found, it also returns that file's session id.
func historyFiles(ctx context.Context, path string) (files []historyFile, missing string) {
	files = []historyFile{{path: path, end: noEnd}}
	meta := firstRecord(ctx, path)
	if meta.Base == nil {
		return files, ""
	}
	id, candidates := meta.ID, listRollouts(homeOfTranscript(path))
	for meta.Base != nil {
		i := slices.IndexFunc(candidates, func(path string) bool { return strings.HasSuffix(uncompressedName(path), meta.Base.ID+".jsonl") })
		if i < 0 || meta.Base.ID == "" {
			return files, cmp.Or(meta.Base.ID, "unknown")
		}
		older := historyFile{path: candidates[i], end: min(meta.Base.End, files[0].end)}
		if slices.ContainsFunc(files, func(p historyFile) bool { return uncompressedName(p.path) == uncompressedName(older.path) }) {
			break
		}
		meta = firstRecord(ctx, older.path)
		older.inherited = meta.ID != id
		files = slices.Insert(files, 0, older)
	}
	return files, ""
}

// firstRecord returns a transcript's session_meta. It ignores errors, which are reported
// when the whole file is read.
func firstRecord(ctx context.Context, path string) (meta payload) {
	_ = jsonl.WithFile(ctx, path, func(r io.Reader) error {
		_, err := scan(jsonl.SmallReads(r), func(r *record) bool {
			meta = r.Payload
			return false
		})
		return err
	})
	return meta
}

func (p historyFile) hasRewind(ctx context.Context) (found bool) {
	_ = jsonl.WithFile(ctx, p.path, func(r io.Reader) error {
		for line := range jsonl.Lines(io.LimitReader(r, jsonl.MaxFile)) {
			// The search is fast because the pattern is short and starts with rare bytes.
			found = bytes.Contains(line, []byte(`_rolled_back"`))
			if found {
				break
			}
		}
		return nil
	})
	return found
}

func (d *decoder) read(ctx context.Context, files []historyFile) (skipped int, err error) {
	parseRecord := (*record).parse
	if d.findingRewinds {
		parseRecord = (*record).parseOutline
	}
	for _, p := range files {
		d.endTurn(event.UnknownTrigger)
		d.meta, d.inherited, d.rewound = nil, p.inherited, false
		err := jsonl.WithFile(ctx, p.path, func(r io.Reader) error {
			parse := func(r *record, line []byte) error {
				if err := parseRecord(r, line); err != nil {
					return err
				}
				if p.inherited && r.Ordinal >= p.end {
					return jsonl.Stop
				}
				return nil
			}
			damaged, err := jsonl.ParseParallel(r, parse, func(r *record) {
				if r.Ordinal >= p.end {
					d.flushText()
					d.rewound = true
				}
				d.handleRecord(r)
			})
			skipped += damaged
			if errors.Is(err, io.ErrUnexpectedEOF) { // a truncated compressed file
				skipped++
				return nil
			}
			return err
		})
		if err != nil {
			return skipped, err
		}
	}
	d.flush()
	return skipped, nil
}

// A replay is a copy of the parent's history at the start of a fork, as older versions
// write it. Nothing marks its end, and its records have the time at which they were
// copied.
type replay struct {
	forkedAt   time.Time // when the fork was made
	latest     time.Time // when the last record was copied
	hasTurnIDs bool      // its turns have ids that contain their start time
	prompts    []string
}

// includes reports whether r is still part of the copy.
func (p *replay) includes(r *record) bool {
	if began, ok := idTime(r.Payload.TurnID); ok && !p.forkedAt.IsZero() {
		p.hasTurnIDs = true
		return began.Before(p.forkedAt)
	}
	at := r.time()
	if p.hasTurnIDs || !at.After(p.latest) {
		return true
	}
	paused := at.Sub(p.latest) > time.Second
	p.latest = at
	return !paused
}

// idTime returns when a version 7 UUID was made.
func idTime(id string) (time.Time, bool) {
	if len(id) != 36 || id[14] != '7' {
		return time.Time{}, false
	}
	ms, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(ms), err == nil
}
