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
	"handoff/internal/plumbing/text"
)

// clashLayout is what a name gains before its ".md" when it is taken.
const clashLayout = ".20060102_150405"

// Consume archives the pending ticket that Open finds at path. Of several
// callers one succeeds. It is marked before it is moved: a crash in between
// leaves an archived ticket outside the archive, as rpiv-loop often does.
func Consume(path string, now time.Time) (*Ticket, error) {
	return change(path, func(t *Ticket, folder string) error {
		if t.Status() == Archived {
			when := ""
			if at := t.ConsumedAt(); !at.IsZero() {
				when = " at " + stamp(at)
			}
			return fmt.Errorf("%s was already consumed%s\nTo use it again, run `handoff ticket reopen %s`.", path, when, Word(t.Path))
		}
		if err := os.MkdirAll(filepath.Join(folder, archive), 0o700); err != nil {
			return err
		}
		if err := t.mark(Archived, stamp(now), now); err != nil {
			return err
		}
		return t.move(filepath.Join(folder, archive), now)
	})
}

// Reopen makes a consumed ticket pending again. It is moved before it is marked,
// so that no pending ticket ever lies where nobody looks.
func Reopen(path string, now time.Time) (*Ticket, error) {
	return change(path, func(t *Ticket, folder string) error {
		if t.Status() == Pending && filepath.Dir(t.Path) == folder {
			return fmt.Errorf("%s is already pending\nTo use it, run `%s %s`.", path, consumeCommand, Word(t.Path))
		}
		if err := t.move(folder, now); err != nil {
			return err
		}
		return t.mark(Pending, "null", now)
	})
}

// change runs do on a ticket as it is once its folder is locked.
func change(path string, do func(t *Ticket, folder string) error) (*Ticket, error) {
	t, err := Open(path)
	if err != nil {
		return nil, err
	}
	if !isTicketName(filepath.Base(t.Path)) {
		return nil, fmt.Errorf("%s is not a ticket\nA ticket's name is handoff-YYYY-MM-DD-vN.md.", path)
	}
	folder := filepath.Dir(t.Path)
	if absolute, _ := filepath.Abs(folder); filepath.Base(absolute) == archive {
		folder = filepath.Join(folder, "..")
	}
	err = atomicfile.Locked(folder, func() (err error) {
		if t, err = Open(path); err != nil {
			return err
		}
		if err := t.checkStatus(); err != nil {
			return err
		}
		return do(t, folder)
	})
	return t, err
}

// mark rewrites the status and the times, and no other byte.
func (t *Ticket) mark(status Status, at string, now time.Time) error {
	data, err := text.ReadBytes(t.Path, MaxSize)
	if err != nil {
		return err
	}
	saved := encodingOf(data)
	source, err := saved.NewDecoder().String(string(data))
	if err != nil {
		return err
	}
	f, body := splitFront(source)
	if f == nil {
		return fmt.Errorf("%s changed while it was read\nTry again.", t.Path)
	}
	f.set("status", string(status))
	f.set("updated_at", stamp(now))
	f.set("archived_at", at)
	f.set("consumed_at", at)
	t.front = f
	encoded, err := saved.NewEncoder().String(f.String() + body)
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
	if filepath.Dir(t.Path) == folder {
		return nil
	}
	name := unstamped(filepath.Base(t.Path))
	to, ext := filepath.Join(folder, name), filepath.Ext(name)
	for ; atomicfile.Exists(to); now = now.Add(time.Second) {
		to = filepath.Join(folder, strings.TrimSuffix(name, ext)+now.Local().Format(clashLayout)+ext)
	}
	if err := os.Rename(t.Path, to); err != nil {
		return err
	}
	t.Path = to
	return nil
}

// unstamped returns the name that a ticket had before a clash.
func unstamped(name string) string {
	ext := filepath.Ext(name)
	base := strings.TrimSuffix(name, ext)
	if _, err := time.Parse(clashLayout, filepath.Ext(base)); err != nil {
		return name
	}
	return strings.TrimSuffix(base, filepath.Ext(base)) + ext
}
