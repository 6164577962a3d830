// Package ticket keeps the notes that one session leaves in a project for the next.
//
// A ticket is a Markdown file with front matter, in the format of the rpiv-loop plugin.
// People edit tickets, so parsing is lenient, and writing preserves unknown keys and
// sections. Consuming a ticket does not change its body at all. Every change to a ticket
// folder holds the folder's lock. Each step of a change is atomic and leaves one complete
// ticket.
package ticket

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"handoff/internal/plumbing/text"
)

// MaxSize is the size in bytes of the largest ticket.
const MaxSize = text.MB

// staleDays is the age at which a pending ticket is stale.
const staleDays = 7

// A Status says whether a ticket has been consumed.
type Status string

// The statuses. A file that was edited by hand may have any other.
const (
	Pending  Status = "pending"
	Archived Status = "archived"
)

// A Ticket is one file as it was read.
type Ticket struct {
	Path    string
	Project string // set by Find: "." or the name of a subfolder
	Body    string

	frontMatter frontMatter
	modTime     time.Time
}

// Read returns the ticket at path. It does not validate it; see Problems.
func Read(path string) (*Ticket, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	source, err := text.ReadFile(path, MaxSize)
	if err != nil {
		return nil, err
	}
	t := &Ticket{Path: path, modTime: info.ModTime()}
	t.frontMatter, t.Body = splitFrontMatter(source)
	return t, nil
}

// String returns the whole ticket, with LF for line ends.
func (t *Ticket) String() string { return t.frontMatter.String() + t.Body }

// Status returns the status in lower case.
func (t *Ticket) Status() Status { return Status(strings.ToLower(t.frontMatter.get("status"))) }

// Description returns the ticket's one-line description.
func (t *Ticket) Description() string { return t.frontMatter.get("description") }

// CreatedAt returns when the ticket was created, or the zero time if that is not recorded.
func (t *Ticket) CreatedAt() time.Time { return t.frontMatter.time("created_at") }

// ConsumedAt returns when the ticket was consumed, or the zero time if that is not
// recorded.
func (t *Ticket) ConsumedAt() time.Time {
	if at := t.frontMatter.time("consumed_at"); !at.IsZero() {
		return at
	}
	return t.frontMatter.time("archived_at")
}

// UpdatedAt returns when the ticket was last updated, or the file's modification time if
// that is not recorded.
func (t *Ticket) UpdatedAt() time.Time {
	if at := t.frontMatter.time("updated_at"); !at.IsZero() {
		return at
	}
	return t.modTime
}

// Days returns how many whole days have passed since the last update.
func (t *Ticket) Days(now time.Time) int { return max(int(now.Sub(t.UpdatedAt()).Hours()/24), 0) }

// Stale reports whether the ticket has been pending for too long to be trusted.
func (t *Ticket) Stale(now time.Time) bool { return t.Status() == Pending && t.Days(now) >= staleDays }

// Age says how long ago the last update was.
func (t *Ticket) Age(now time.Time, lang text.Language) string {
	switch hours := int(now.Sub(t.UpdatedAt()).Hours()); {
	case hours < 1:
		return lang.Pick("under an hour ago", "不到 1 小时前")
	case hours == 1:
		return lang.Pick("1 hour ago", "1 小时前")
	case hours < 48:
		return fmt.Sprintf(lang.Pick("%d hours ago", "%d 小时前"), hours)
	}
	return fmt.Sprintf(lang.Pick("%d days ago", "%d 天前"), t.Days(now))
}

// checkStatus returns an error if the ticket is neither pending nor archived.
func (t *Ticket) checkStatus() error {
	var problem error
	switch status := t.Status(); status {
	case Pending, Archived:
		return nil
	case "":
		problem = errors.New("no status in its front matter")
	default:
		problem = fmt.Errorf("the unknown status %q", text.Line(string(status), 40))
	}
	return fmt.Errorf("%s has %w\nEdit it to say `status: pending` or `status: archived`.", t.Path, problem)
}
