package codex

import (
	"bytes"
	"cmp"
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

// A part is one file of a session's history, up to an ordinal. Forking begins a
// new file that names its base, and so does rewinding in current versions.
type part struct {
	path      string
	end       int64
	inherited bool // it belongs to the session that this one was forked from
}

func (transcripts) Read(s *harness.Session, emit func(event.Event)) (skipped int, err error) {
	parts, missing := lineage(s.Path)
	if missing != "" {
		skipped++
		emit(event.Event{Kind: event.Error, Text: fmt.Sprintf("the history before this fork is missing: no transcript of session %s", missing)})
	}
	// A rewind is recorded after the turns that it undoes, so a session that has
	// any is first read just to find them.
	var undone map[int]bool
	if slices.ContainsFunc(parts, part.hasRewind) {
		rehearsal := newDecoder(new(harness.Session), func(event.Event) {})
		rehearsal.rehearsing = true
		if _, err := rehearsal.read(parts); err != nil {
			return skipped, err
		}
		undone = rehearsal.undone
	}
	var found harness.Session
	d := newDecoder(&found, emit)
	if undone != nil {
		d.undone = undone
	}
	damaged, err := d.read(parts)
	s.ID, s.Dir, s.Model = cmp.Or(found.ID, s.ID), cmp.Or(found.Dir, s.Dir), cmp.Or(found.Model, s.Model)
	return skipped + damaged, err
}

// lineage returns the files that hold a transcript's history, oldest first, and
// the id of an older one that could not be found.
func lineage(path string) (parts []part, missing string) {
	parts = []part{{path: path, end: math.MaxInt64}}
	meta := firstRecord(path)
	if meta.Base == nil {
		return parts, ""
	}
	id, candidates := meta.ID, rollouts(homeAround(path))
	for meta.Base != nil {
		i := slices.IndexFunc(candidates, func(path string) bool { return strings.HasSuffix(stem(path), meta.Base.ID+".jsonl") })
		if i < 0 || meta.Base.ID == "" {
			return parts, cmp.Or(meta.Base.ID, "unknown")
		}
		older := part{path: candidates[i], end: min(meta.Base.End, parts[0].end)}
		if slices.ContainsFunc(parts, func(p part) bool { return stem(p.path) == stem(older.path) }) {
			break
		}
		meta = firstRecord(older.path)
		older.inherited = meta.ID != id
		parts = slices.Insert(parts, 0, older)
	}
	return parts, ""
}

// firstRecord returns a transcript's session_meta. Reading it reports any fault.
func firstRecord(path string) (meta payload) {
	_ = jsonl.WithFile(path, func(r io.Reader) error {
		_, err := scan(jsonl.Sipping(r), func(r *record) bool {
			meta = r.Payload
			return false
		})
		return err
	})
	return meta
}

func (p part) hasRewind() (found bool) {
	_ = jsonl.WithFile(p.path, func(r io.Reader) error {
		for line := range jsonl.Lines(io.LimitReader(r, jsonl.MaxFile)) {
			// A short and rare start makes the search fast.
			found = bytes.Contains(line, []byte(`_rolled_back"`))
			if found {
				break
			}
		}
		return nil
	})
	return found
}

func (d *decoder) read(parts []part) (skipped int, err error) {
	for _, p := range parts {
		d.endTurn(event.UnknownTrigger)
		d.meta, d.inherited, d.rewound = nil, p.inherited, false
		err := jsonl.WithFile(p.path, func(r io.Reader) error {
			parse := func(r *record, line []byte) error {
				if d.rehearsing && isToolWork(line) {
					return nil
				}
				if err := r.parse(line); err != nil {
					return err
				}
				if p.inherited && r.Ordinal >= p.end {
					return jsonl.Stop
				}
				return nil
			}
			damaged, err := jsonl.ParseAhead(r, parse, func(r *record) {
				if r.Ordinal >= p.end {
					d.release()
					d.rewound = true
				}
				d.take(r)
			})
			skipped += damaged
			if errors.Is(err, io.ErrUnexpectedEOF) { // a compressed file that was cut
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

// isToolWork tells, without parsing, a line that holds one tool's result and no
// other record. Inside a string the marks' quotes would be escaped.
func isToolWork(line []byte) bool {
	return bytes.Contains(line, []byte(`_call_output"`)) && bytes.Count(line, []byte(`yload":`)) == 1
}

// A replay is the copy of its parent's history with which an older kind of fork
// begins. Nothing marks its end, and its records are stamped as they are copied.
type replay struct {
	forked   time.Time // when the fork was made
	latest   time.Time // when the last record was copied
	numbered bool      // its turns have ids that tell their age
	prompts  []string
}

// holds reports whether r is still part of the copy.
func (p *replay) holds(r *record) bool {
	if began, ok := idTime(r.Payload.TurnID); ok && !p.forked.IsZero() {
		p.numbered = true
		return began.Before(p.forked)
	}
	at := r.time()
	if p.numbered || !at.After(p.latest) {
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
