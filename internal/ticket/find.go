package ticket

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// archive is the folder for consumed tickets, inside a folder of tickets.
const archive = "archive"

// folders are where a project keeps tickets.
var folders = [...]string{"rpiv", "handoff"}

// Folder returns the folder in which a project's new tickets go.
func Folder(project string) string {
	rpiv := filepath.Join(project, folders[0])
	if info, err := os.Stat(rpiv); err == nil && info.IsDir() {
		return rpiv
	}
	return filepath.Join(project, folders[1])
}

// Find returns the pending tickets of dir and of its direct subfolders, or with
// all every ticket, newest first. What cannot be read is among the problems.
func Find(dir string, all bool) (tickets []*Ticket, problems []error) {
	for _, project := range projects(dir) {
		for _, name := range folders {
			folder := filepath.Join(dir, project, name)
			found, failed := readFolder(folder)
			if all {
				old, oldFailed := readFolder(filepath.Join(folder, archive))
				found, failed = append(found, old...), append(failed, oldFailed...)
			}
			problems = append(problems, failed...)
			for _, t := range found {
				if err := t.checkStatus(); err != nil {
					problems = append(problems, err)
				}
				t.Project = project
				if all || t.Status() == Pending {
					tickets = append(tickets, t)
				}
			}
		}
	}
	slices.SortStableFunc(tickets, newestFirst)
	return tickets, problems
}

// ByProject groups tickets, keeping their order. The working folder's come first.
func ByProject(tickets []*Ticket) [][]*Ticket {
	groups, places := [][]*Ticket{nil}, map[string]int{".": 0}
	for _, t := range tickets {
		if _, ok := places[t.Project]; !ok {
			groups, places[t.Project] = append(groups, nil), len(groups)
		}
		groups[places[t.Project]] = append(groups[places[t.Project]], t)
	}
	return slices.DeleteFunc(groups, func(group []*Ticket) bool { return group == nil })
}

func projects(dir string) []string {
	names := []string{"."}
	entries, _ := os.ReadDir(dir) // its own tickets may be within reach all the same
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "node_modules", "__pycache__", "dist", "build", "target":
		default:
			if !entry.Type().IsRegular() && !strings.HasPrefix(name, ".") {
				names = append(names, name)
			}
		}
	}
	return names
}

func readFolder(folder string) (tickets []*Ticket, problems []error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		problems = append(problems, err)
	}
	for _, entry := range entries {
		if !isTicketName(entry.Name()) {
			continue
		}
		if t, err := Read(filepath.Join(folder, entry.Name())); err == nil {
			tickets = append(tickets, t)
		} else if !errors.Is(err, fs.ErrNotExist) { // else it was consumed just now
			problems = append(problems, err)
		}
	}
	return tickets, problems
}

func isTicketName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "handoff-") && strings.HasSuffix(name, ".md")
}

func newestFirst(a, b *Ticket) int {
	return cmp.Or(b.UpdatedAt().Compare(a.UpdatedAt()), version(filepath.Base(b.Path))-version(filepath.Base(a.Path)))
}

// Open returns the ticket that a user means by path. A bare name is also looked
// for in the working folder's tickets, and a consumed ticket in the archive.
func Open(path string) (*Ticket, error) {
	places := []string{path}
	if filepath.Base(path) == path {
		places = append(places, filepath.Join(folders[0], path), filepath.Join(folders[1], path))
	}
	for _, place := range places {
		if _, err := os.Lstat(place); err == nil {
			if t, err := Read(place); !errors.Is(err, fs.ErrNotExist) {
				return t, err
			}
		}
		if t := archived(place); t != nil {
			return t, nil
		}
	}
	return nil, fmt.Errorf("there is no ticket %s\nSee `handoff ticket list --all`.", path)
}

// archived returns the ticket that was last moved from path to the archive, or nil.
func archived(path string) *Ticket {
	tickets, _ := readFolder(filepath.Join(filepath.Dir(path), archive))
	tickets = slices.DeleteFunc(tickets, func(t *Ticket) bool { return unstamped(filepath.Base(t.Path)) != filepath.Base(path) })
	if len(tickets) == 0 {
		return nil
	}
	return slices.MinFunc(tickets, newestFirst)
}
