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

// archiveDir is the folder for consumed tickets, inside a folder of tickets.
const archiveDir = "archive"

// ticketDirs are the folders in which a project keeps tickets.
var ticketDirs = [...]string{"rpiv", "handoff"}

// Folder returns the folder in which a project's new tickets go.
func Folder(project string) string {
	rpiv := filepath.Join(project, ticketDirs[0])
	if info, err := os.Stat(rpiv); err == nil && info.IsDir() {
		return rpiv
	}
	return filepath.Join(project, ticketDirs[1])
}

// Find returns the pending tickets of dir and of its direct subfolders, newest first. If
// all is true, it returns tickets of every status. Files that cannot be read are reported
// in problems.
func Find(dir string, all bool) (tickets []*Ticket, problems []error) {
	for _, project := range projectDirs(dir) {
		for _, name := range ticketDirs {
			folder := filepath.Join(dir, project, name)
			found, failed := readFolder(folder)
			if all {
				old, oldFailed := readFolder(filepath.Join(folder, archiveDir))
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

// ByProject groups tickets by project, keeping their order. The group of the working
// folder comes first.
func ByProject(tickets []*Ticket) [][]*Ticket {
	groups, groupIndex := [][]*Ticket{nil}, map[string]int{".": 0}
	for _, t := range tickets {
		if _, ok := groupIndex[t.Project]; !ok {
			groups, groupIndex[t.Project] = append(groups, nil), len(groups)
		}
		groups[groupIndex[t.Project]] = append(groups[groupIndex[t.Project]], t)
	}
	return slices.DeleteFunc(groups, func(group []*Ticket) bool { return group == nil })
}

func projectDirs(dir string) []string {
	names := []string{"."}
	entries, _ := os.ReadDir(dir) // if dir cannot be listed, its own tickets may still be readable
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
		} else if !errors.Is(err, fs.ErrNotExist) { // a missing file was consumed after the folder was listed
			problems = append(problems, err)
		}
	}
	return tickets, problems
}

// IsFile reports whether path has the name of a ticket.
func IsFile(path string) bool { return isTicketName(filepath.Base(path)) }

func isTicketName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "handoff-") && strings.HasSuffix(name, ".md")
}

func newestFirst(a, b *Ticket) int {
	return cmp.Or(b.UpdatedAt().Compare(a.UpdatedAt()), version(filepath.Base(b.Path))-version(filepath.Base(a.Path)))
}

// Open returns the ticket at a path that the user typed. For a file name with no folder,
// it also looks in the ticket folders of the working folder. If the ticket was consumed,
// it finds it in the archive.
func Open(path string) (*Ticket, error) {
	candidates := []string{path}
	if filepath.Base(path) == path {
		candidates = append(candidates, filepath.Join(ticketDirs[0], path), filepath.Join(ticketDirs[1], path))
	}
	for _, candidate := range candidates {
		if _, err := os.Lstat(candidate); err == nil {
			if t, err := Read(candidate); !errors.Is(err, fs.ErrNotExist) {
				return t, err
			}
		}
		if t := findArchived(candidate); t != nil {
			return t, nil
		}
	}
	return nil, fmt.Errorf("there is no ticket %s\nSee `handoff ticket list --all`.", path)
}

// findArchived returns the ticket that was last moved from path to the archive, or nil.
func findArchived(path string) *Ticket {
	tickets, _ := readFolder(filepath.Join(filepath.Dir(path), archiveDir))
	tickets = slices.DeleteFunc(tickets, func(t *Ticket) bool { return trimCollisionSuffix(filepath.Base(t.Path)) != filepath.Base(path) })
	if len(tickets) == 0 {
		return nil
	}
	return slices.MinFunc(tickets, newestFirst)
}
