package ticket

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/text"
)

// collisionSuffixLayout is the time layout of the suffix that is added before ".md" when a
// file name is already in use.
const collisionSuffixLayout = ".20060102_150405"

// Consume archives the pending ticket that Open finds at path. If several callers try at
// once, exactly one succeeds. The status is written before the file is moved. A crash
// between the two steps leaves an archived ticket outside the archive folder, which
// rpiv-loop also often does.
func Consume(path string, now time.Time) (*Ticket, error) {
	return withLockedTicket(path, func(t *Ticket, folder string) error {
		if t.Status() == Archived {
			when := ""
			if at := t.ConsumedAt(); !at.IsZero() {
				when = " at " + formatTime(at)
			}
			return fmt.Errorf("%s was already consumed%s\nTo use it again, run `handoff ticket reopen %s`.", path, when, ShellPath(t.Path))
		}
		if err := os.MkdirAll(filepath.Join(folder, archiveDir), 0o700); err != nil {
			return err
		}
		if err := t.writeStatus(Archived, formatTime(now), now); err != nil {
			return err
		}
		return t.move(filepath.Join(folder, archiveDir), now)
	})
}

// Reopen makes a consumed ticket pending again. The file is moved before the status is
// written, so that a crash cannot leave a pending ticket in the archive folder, where it
// would not be announced.
func Reopen(path string, now time.Time) (*Ticket, error) {
	return withLockedTicket(path, func(t *Ticket, folder string) error {
		if t.Status() == Pending && paths.Same(filepath.Dir(t.Path), folder) {
			return fmt.Errorf("%s is already pending\nTo use it, run `%s %s`.", path, consumeCommand, ShellPath(t.Path))
		}
		if err := t.move(folder, now); err != nil {
			return err
		}
		return t.writeStatus(Pending, "null", now)
	})
}

// withLockedTicket locks the ticket's folder, reads the ticket again, and calls update.
func withLockedTicket(path string, update func(t *Ticket, folder string) error) (*Ticket, error) {
	t, err := Open(path)
	if err != nil {
		return nil, err
	}
	if !IsFile(t.Path) {
		return nil, fmt.Errorf("%s is not a ticket\nA ticket's name is handoff-YYYY-MM-DD-vN.md.", path)
	}
	folder := filepath.Dir(t.Path)
	if absolute, _ := filepath.Abs(folder); filepath.Base(absolute) == archiveDir {
		folder = filepath.Join(folder, "..")
	}
	err = atomicfile.WithDirLock(folder, func() (err error) {
		if t, err = Open(path); err != nil {
			return err
		}
		if err := t.checkStatus(); err != nil {
			return err
		}
		return update(t, folder)
	})
	return t, err
}

// writeStatus rewrites the status and the times. All other bytes of the file stay the
// same.
func (t *Ticket) writeStatus(status Status, at string, now time.Time) error {
	data, err := text.ReadBytes(t.Path, MaxSize)
	if err != nil {
		return err
	}
	fileEncoding := encodingOf(data)
	source, err := fileEncoding.NewDecoder().String(string(data))
	if err != nil {
		return err
	}
	f, body := splitFrontMatter(source)
	if f == nil {
		return fmt.Errorf("%s changed while it was read\nTry again.", t.Path)
	}
	f.set("status", string(status))
	f.set("updated_at", formatTime(now))
	f.set("archived_at", at)
	f.set("consumed_at", at)
	t.frontMatter = f
	encoded, err := fileEncoding.NewEncoder().String(f.String() + body)
	if err != nil {
		return err
	}
	return atomicfile.Write(t.Path, []byte(encoded))
}

// encodingOf returns the encoding that a byte order mark names. The mark stays in the text.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// move puts the ticket in a folder, under a name that is free there.
func (t *Ticket) move(folder string, now time.Time) error {
	if paths.Same(filepath.Dir(t.Path), folder) {
		return nil
	}
	name := trimCollisionSuffix(filepath.Base(t.Path))
	to, ext := filepath.Join(folder, name), filepath.Ext(name)
	for ; atomicfile.Exists(to); now = now.Add(time.Second) {
		to = filepath.Join(folder, strings.TrimSuffix(name, ext)+now.Local().Format(collisionSuffixLayout)+ext)
	}
	if err := os.Rename(t.Path, to); err != nil {
		return err
	}
	t.Path = to
	return nil
}

// trimCollisionSuffix returns name without the suffix that move adds on a name collision.
func trimCollisionSuffix(name string) string {
	ext := filepath.Ext(name)
	base := strings.TrimSuffix(name, ext)
	if _, err := time.Parse(collisionSuffixLayout, filepath.Ext(base)); err != nil {
		return name
	}
	return strings.TrimSuffix(base, filepath.Ext(base)) + ext
}
