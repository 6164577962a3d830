// Package mcplist keeps the MCP servers that the user gives to every session.
//
// An entry has a scope: every harness or one, every project or one. Of the entries
// with one name that cover a session, the narrowest decides. All of them are in one
// file in handoff's home, so a project's folder can start no program through it.
package mcplist

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/statefile"
)

// A Scope says which sessions an entry is for.
type Scope struct {
	Harness string `json:"harness"` // empty for every harness
	Project string `json:"project"` // its top folder; empty for every project
}

// Covers reports whether s is for all the sessions that other is for.
func (s Scope) Covers(other Scope) bool {
	const slash = string(filepath.Separator)
	return (s.Harness == "" || s.Harness == other.Harness) && (s.Project == "" || strings.HasPrefix(other.Project+slash, s.Project+slash))
}

func (s Scope) String() string {
	return cmp.Or(s.Harness, "every harness") + " in " + cmp.Or(home.Tilde(s.Project), "every project")
}

// An Entry is one server in one scope. An entry without a command is an
// exception: it only turns a wider entry on or off.
type Entry struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Scope
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Enabled bool     `json:"enabled"`
}

// Named reports whether the entry has a name, in any case.
func (e Entry) Named(name string) bool { return strings.EqualFold(e.Name, name) }

// Entries are ordered by name, and then from the narrowest scope to the widest.
type Entries []Entry

func (list Entries) sort() {
	slices.SortFunc(list, func(a, b Entry) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), len(b.Project)-len(a.Project), strings.Compare(b.Harness, a.Harness))
	})
}

// Decide returns the server that a name stands for in a scope: the narrowest entry
// with a command, turned on or off by any exception to it.
func (list Entries) Decide(name string, at Scope) (decided Entry, found bool) {
	for _, e := range slices.Backward(list) {
		switch {
		case !e.Named(name) || !e.Covers(at):
		case e.Command != "":
			decided, found = e, true
		default:
			decided.Enabled = e.Enabled
		}
	}
	return decided, found
}

// For returns the servers that a session gets.
func (list Entries) For(session Scope) (servers []Entry) {
	for _, e := range list {
		if decided, found := list.Decide(e.Name, session); found && decided.Enabled && decided.ID == e.ID {
			servers = append(servers, decided)
		}
	}
	return servers
}

func (list Entries) index(name string, scope Scope) int {
	return slices.IndexFunc(list, func(e Entry) bool { return e.Named(name) && e.Scope == scope })
}

// A File is the path of the list.
type File string

// Read returns every entry.
func (f File) Read() (Entries, error) {
	list, err := statefile.List[Entry](f).Read()
	Entries(list).sort()
	return list, err
}

// update changes the list, and drops the exceptions that are left without an entry.
func (f File) update(change func(Entries) (Entries, error)) error {
	return statefile.List[Entry](f).Update(func(stored []Entry) ([]Entry, error) {
		Entries(stored).sort()
		list, err := change(stored)
		list.sort()
		return slices.DeleteFunc(slices.Clone(list), func(e Entry) bool {
			_, found := list.Decide(e.Name, e.Scope)
			return !found
		}), err
	})
}

// Add lists a server, enabled. It refuses one that holds a secret: any of those
// given, or whatever looks like one.
func (f File) Add(name string, scope Scope, command, secrets []string) (Entry, error) {
	if err := cmp.Or(checkName(name), checkCommand(command, secrets)); err != nil {
		return Entry{}, err
	}
	e := Entry{ID: uuid.NewString(), Name: name, Scope: scope, Command: command[0], Args: command[1:], Enabled: true}
	return e, f.update(func(list Entries) (Entries, error) {
		i := list.index(name, scope)
		if i < 0 {
			return append(list, e), nil
		}
		if list[i].Command != "" {
			return nil, fmt.Errorf("there is already an MCP server %s for %s\nRemove it first, or choose another name.", list[i].Name, scope)
		}
		list[i] = e
		return list, nil
	})
}

// SetEnabled turns a server on or off in a scope. If its entry is for a wider one,
// that stays as it is, and gets an exception.
func (f File) SetEnabled(name string, scope Scope, enabled bool) error {
	return f.update(func(list Entries) (Entries, error) {
		if i := list.index(name, scope); i >= 0 && list[i].Command != "" {
			list[i].Enabled = enabled
			return list, nil
		} else if i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
		wider, found := list.Decide(name, scope)
		switch {
		case !found:
			return nil, missing(name, scope)
		case wider.Enabled == enabled:
			return list, nil
		}
		return append(list, Entry{ID: uuid.NewString(), Name: wider.Name, Scope: scope, Args: []string{}, Enabled: enabled}), nil
	})
}

// Remove takes out the entry that has a name and just that scope.
func (f File) Remove(name string, scope Scope) error {
	return f.update(func(list Entries) (Entries, error) {
		i := list.index(name, scope)
		if i < 0 {
			return nil, missing(name, scope)
		}
		return slices.Delete(list, i, i+1), nil
	})
}

func missing(name string, scope Scope) error {
	return fmt.Errorf("there is no entry %q for %s\nSee `handoff mcp list`, and name its scope with --harness and --project.", name, scope)
}
