package search

import (
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/stamp"
	"handoff/internal/redact"
)

// An info describes a source: a transcript or a run.
type info struct {
	harness.Session
	FirstDir string    `json:"first_dir,omitempty"` // Session.MovedFrom, which its JSON leaves out
	Hidden   bool      `json:"hidden,omitzero"`
	Run      string    `json:"run,omitempty"`
	Task     string    `json:"task,omitempty"`
	Active   time.Time `json:"active"` // the time of its latest event

	unnamed bool // as in harness.Scanned
}

// sessionKey is equal for the sources of one session. Runs without a session count as
// one for each task.
func (i info) sessionKey() int64 {
	if i.ID == "" {
		return i.taskKey()
	}
	return int64(stamp.New.Text(i.Harness, i.ID))
}

func (i info) taskKey() int64 { return int64(stamp.New.Text(i.Task)) }

// A position is how far a source was read for certain. What follows it is indexed too, but
// is read again when the source grows.
type position struct {
	Offset int64
	State  jsonl.Raw `json:",omitzero"`

	Chunk, Entries, Responses int // the chunk's number, and the lengths that it had
	Active                    time.Time
	Title                     string // from the first prompt

	Size        int64       // of the file, as it was listed
	Fingerprint stamp.Stamp // of the file up to Offset
}

// fingerprint returns a stamp of a file's identity, and of the start and the end of its
// first size bytes. It is zero if they cannot be read.
func fingerprint(path string, size int64) stamp.Stamp {
	f, err := jsonl.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	file, err := f.Stat()
	if err != nil {
		return 0
	}
	s, sample := stamp.New.Inode(file), make([]byte, min(size, 32<<10))
	for _, offset := range []int64{0, size - int64(len(sample))} {
		if _, err := f.ReadAt(sample, offset); err != nil {
			return 0
		}
		s = s.Number(int64(crc32.ChecksumIEEE(sample)))
	}
	return s
}

// A document is what was read of a source. It is a harness.Sink.
//
// Its chunks end at the same events whether the source is read at once or as it grows, so
// that both give the same index.
type document struct {
	redactor *redact.Redactor
	info     info

	firstChunk int // the number of full[0]; the stored chunks before it stay
	full       []packedChunk
	open       chunk
	active     time.Time
	title      string // the start of the first prompt

	bookmark harness.Bookmark
	position position
}

// Emit implements harness.Sink.
func (d *document) Emit(e event.Event) {
	if d.open.size() >= chunkSize {
		d.closeChunk()
	}
	if d.title == "" && e.Kind == event.Prompt && !e.Subagent {
		d.title = harness.Title(checkpoint.Clean(d.redactor, e.Text, maxCommand))
	}
	before := d.open.size()
	if e.Kind == event.Usage {
		d.open.responses.add(e)
	} else {
		d.open.entries.addEvent(e, d.redactor)
	}
	if d.open.size() > before && e.Time.After(d.active) {
		d.active = e.Time
	}
}

// Mark implements harness.Sink.
func (d *document) Mark(b harness.Bookmark) {
	d.bookmark = b
	d.position = position{Chunk: d.firstChunk + len(d.full), Entries: len(d.open.entries), Responses: len(d.open.responses), Active: d.active, Title: d.title}
}

func (d *document) closeChunk() {
	d.full = append(d.full, d.open.pack())
	d.open = chunk{d.open.entries[:0], d.open.responses[:0]}
}

// resume makes d go on from p, which lies in the stored chunk c.
func (d *document) resume(p position, c chunk) error {
	if p.Entries > len(c.entries) || p.Responses > len(c.responses) {
		return errDamaged
	}
	d.firstChunk, d.open, d.active = p.Chunk, chunk{c.entries[:p.Entries], c.responses[:p.Responses]}, p.Active
	d.title = p.Title
	d.Mark(harness.Bookmark{Offset: p.Offset, State: p.State})
	return nil
}

// finish completes d after its source has been read.
func (d *document) finish(src source, found info) (err error) {
	d.closeChunk()
	d.open = chunk{}
	d.info = found
	d.info.Title = checkpoint.Clean(d.redactor, withoutCutWord(found.Title), maxLine)
	if found.unnamed {
		d.info.Title = d.title
	}
	// Copying a transcript changes its file's time, so the events' time is preferred.
	d.info.Active = found.UpdatedAt
	if !d.active.IsZero() && (d.active.Before(found.UpdatedAt) || found.Run != "") {
		d.info.Active = d.active
	}
	if p := &d.position; d.bookmark.Offset > 0 {
		p.Offset, p.Size, p.Fingerprint = d.bookmark.Offset, src.size, fingerprint(src.path, d.bookmark.Offset)
		p.State, err = jsonl.Encode(d.bookmark.State)
	}
	return err
}

// withoutCutWord drops the last word of a title that was cut in it, if that is long enough to
// be the start of a secret. Redaction recognizes only a whole one.
func withoutCutWord(title string) string {
	const longestKept = 8
	rest, isCut := strings.CutSuffix(title, "…")
	before := strings.TrimRightFunc(rest, func(r rune) bool { return ' ' < r && r < utf8.RuneSelf })
	if !isCut || len(rest)-len(before) <= longestKept {
		return title
	}
	return before + "…"
}

// packedSize returns the size of d's chunks. d may be nil.
func (d *document) packedSize() (size int) {
	if d != nil {
		for _, c := range d.full {
			size += len(c.entries) + len(c.responses)
		}
	}
	return size
}

// header returns the chunk that describes the source.
func (d *document) header() (c chunk) {
	if i := d.info; !i.Hidden {
		c.entries.add(title, i.Title)
		for _, s := range slices.Compact([]string{i.Run, i.Task, i.ID, d.redactor.String(i.Dir), i.Harness}) {
			c.entries.add(about, s)
		}
	}
	return c
}
