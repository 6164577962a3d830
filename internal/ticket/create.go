package ticket

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
	"handoff/internal/workspace"
)

// mergeWindow is how long after a ticket's creation new drafts are merged into it.
const mergeWindow = 2 * time.Hour

// maxDescription is the maximum length of a description, in characters.
const maxDescription = 200

// Options say where and how a draft becomes a ticket.
type Options struct {
	Project   string // an absolute path
	NewFile   bool   // never merge
	Workspace workspace.State
	Redact    func(string) string
	Now       time.Time
	// Worktree is set if the draft comes from a task's worktree. Tasks work side by side, so
	// a draft merges only into a ticket that was written in the same place.
	Worktree *workspace.Worktree
}

// task returns the id of the task that the draft comes from, or "".
func (o Options) task() string {
	if o.Worktree == nil {
		return ""
	}
	return filepath.Base(o.Worktree.Path)
}

// Create writes a draft as a new ticket of a project, or merges it into the newest pending
// ticket. If the draft is not valid, Create changes nothing and returns an error that
// wraps its Problems.
func Create(d *Draft, o Options) (t *Ticket, merged bool, err error) {
	folder := Folder(o.Project)
	// Validate before creating the folder. The final name is not known yet, so use version 1.
	if problems := o.newTicket(d, filepath.Join(folder, fileName(o.Now, 1))).Problems(); len(problems) > 0 {
		return nil, false, fmt.Errorf("the ticket is not complete, so nothing was written:%w", problems)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, false, fmt.Errorf("%w\nTickets go in handoff/, or in rpiv/ if the project has that folder.", err)
	}
	err = atomicfile.WithDirLock(folder, func() error {
		write := atomicfile.Create
		t = o.mergeTarget(folder)
		if t != nil {
			merged, write = true, atomicfile.Write
			t.Body = ParseBody(t.Body).translated(d.Language).merge(o.buildBody(d, t.Path)).String()
			o.updateFrontMatter(t)
		} else {
			t = o.newTicket(d, filepath.Join(folder, fileName(o.Now, lastVersion(folder)+1)))
		}
		data := t.String()
		if len(data) > MaxSize {
			return fmt.Errorf("the ticket would be over the limit of %d MB\nKeep logs in files of their own, and name them with --read.", MaxSize/text.MB)
		}
		return write(t.Path, []byte(data))
	})
	return t, merged, err
}

func (o Options) buildBody(d *Draft, path string) Body {
	relative := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	return d.buildBody(o.Project, o.Workspace.Root, relative, func(s string) string { return text.EscapeControls(o.Redact(s)) }, o.Now)
}

// newTicket returns the draft as a ticket, without writing it.
func (o Options) newTicket(d *Draft, path string) *Ticket {
	t := &Ticket{Path: path, Body: o.buildBody(d, path).String(), frontMatter: frontMatter{"---\n", "---\n"}}
	for _, key := range []string{"description", "status", "created_at", "updated_at", "archived_at", "consumed_at"} {
		t.frontMatter.set(key, "null")
	}
	t.frontMatter.set("created_at", formatTime(o.Now))
	o.updateFrontMatter(t)
	return t
}

// updateFrontMatter brings the front matter of a ticket up to date with its body.
func (o Options) updateFrontMatter(t *Ticket) {
	if t.Description() == "" {
		first := append(ParseBody(t.Body).Items(Summary), "")[0]
		t.frontMatter.set("description", quoteYAML("[handoff] "+text.Line(trimStatusMark(first), maxDescription)))
	}
	t.frontMatter.set("status", string(Pending))
	t.frontMatter.set("updated_at", formatTime(o.Now))
	if task := o.task(); task != "" {
		t.frontMatter.set("handoff_task", quoteYAML(task))
	}
	t.recordWorkspace(o.Workspace)
}

// mergeTarget returns the ticket that a draft merges into, or nil.
func (o Options) mergeTarget(folder string) *Ticket {
	tickets, _ := readFolder(folder) // one that cannot be read is left alone
	tickets = slices.DeleteFunc(tickets, func(t *Ticket) bool { return t.Status() != Pending || t.frontMatter.get("handoff_task") != o.task() })
	if o.NewFile || len(tickets) == 0 {
		return nil
	}
	newest := slices.MinFunc(tickets, newestFirst)
	if o.Now.Sub(newest.CreatedAt()).Abs() >= mergeWindow {
		return nil
	}
	return newest
}

func fileName(day time.Time, version int) string {
	return fmt.Sprintf("handoff-%s-v%d.md", day.Local().Format(time.DateOnly), version)
}

// version returns the N in a ticket's name, or 0.
func version(name string) int {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	_, rest, _ := strings.Cut(name, "-v")
	n, err := strconv.ParseUint(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")), 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// lastVersion returns the highest version anywhere under folder.
func lastVersion(folder string) (last int) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && isTicketName(entry.Name()) {
			last = max(last, version(entry.Name()))
		}
		return nil // skip an unreadable folder: Create cannot collide with the names in it
	})
	return last
}
