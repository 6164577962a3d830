// Package mcplist stores the MCP servers that the user adds to agent sessions.
//
// Each entry has a scope: one harness or all, and one project or all. If several
// entries with the same name apply to a session, the one with the narrowest scope wins.
// All entries are stored in one file in handoff's home, so files in a project cannot
// use this list to start a program.
package mcplist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/paths"
	"handoff/internal/plumbing/statefile"
)

// A Scope says which sessions an entry is for.
type Scope struct {
	Harness string `json:"harness"` // empty for every harness
	Project string `json:"project"` // the project's root folder; empty for every project
}

// Covers reports whether s includes every session that other includes.
func (s Scope) Covers(other Scope) bool {
	return (s.Harness == "" || s.Harness == other.Harness) && paths.Within(s.Project, other.Project)
}

// Same reports whether s and other include the same sessions.
func (s Scope) Same(other Scope) bool {
	return s.Harness == other.Harness && paths.Same(s.Project, other.Project)
}

func (s Scope) String() string {
	return cmp.Or(s.Harness, "every harness") + " in " + cmp.Or(home.Abbreviate(s.Project), "every project")
}

// An Entry is one server in one scope. An entry without a command is an exception: it
// only enables or disables a server that is defined in a wider scope.
type Entry struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Scope
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Enabled bool     `json:"enabled"`
}

// HasName reports whether the entry has this name, ignoring letter case.
func (e Entry) HasName(name string) bool { return strings.EqualFold(e.Name, name) }

// Entries are ordered by name, and then from the narrowest scope to the widest.
type Entries []Entry

func (list Entries) sort() {
	slices.SortFunc(list, func(a, b Entry) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), len(b.Project)-len(a.Project), strings.Compare(b.Harness, a.Harness))
	})
}

// Resolve returns the server that a name refers to in a scope. This is the narrowest
// entry that has a command, with Enabled taken from the narrowest exception to it, if
// there is one.
func (list Entries) Resolve(name string, at Scope) (server Entry, found bool) {
	for _, e := range slices.Backward(list) {
		switch {
		case !e.HasName(name) || !e.Covers(at):
		case e.Command != "":
			server, found = e, true
		default:
			server.Enabled = e.Enabled
		}
	}
	return server, found
}

// EnabledFor returns the servers that are enabled for a session.
func (list Entries) EnabledFor(session Scope) (servers []Entry) {
	for _, e := range list {
		if server, found := list.Resolve(e.Name, session); found && server.Enabled && server.ID == e.ID {
			servers = append(servers, server)
		}
	}
	return servers
}

func (list Entries) index(name string, scope Scope) int {
	return slices.IndexFunc(list, func(e Entry) bool { return e.HasName(name) && e.Same(scope) })
}

// A File is the path of the list.
type File string

// Read returns every entry.
func (f File) Read() (Entries, error) {
	list, err := statefile.List[Entry](f).Read()
	Entries(list).sort()
	return list, err
}

// update changes the list, and then drops exceptions whose server no longer exists.
func (f File) update(change func(Entries) (Entries, error)) error {
	return statefile.List[Entry](f).Update(func(stored []Entry) ([]Entry, error) {
		Entries(stored).sort()
		list, err := change(stored)
		list.sort()
		return slices.DeleteFunc(slices.Clone(list), func(e Entry) bool {
			_, found := list.Resolve(e.Name, e.Scope)
			return !found
		}), err
	})
}

// Add adds an enabled server. It fails if the command contains one of secrets, or
// anything else that looks like a secret.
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

// SetCommand changes the command of the server that has exactly this scope, with the same
// checks as Add. The entry gets a new id, because what runs saw of the old command no longer holds.
func (f File) SetCommand(name string, scope Scope, command, secrets []string) (Entry, error) {
	if err := checkCommand(command, secrets); err != nil {
		return Entry{}, err
	}
	var changed Entry
	err := f.update(func(list Entries) (Entries, error) {
		i := list.index(name, scope)
		if i < 0 || list[i].Command == "" {
			return nil, errNoEntry(name, scope)
		}
		list[i].ID, list[i].Command, list[i].Args = uuid.NewString(), command[0], command[1:]
		changed = list[i]
		return list, nil
	})
	return changed, err
}

// SetEnabled enables or disables a server in a scope. If the server is defined in a
// wider scope, SetEnabled adds an exception and leaves that entry unchanged.
func (f File) SetEnabled(name string, scope Scope, enabled bool) error {
	return f.update(func(list Entries) (Entries, error) {
		i := list.index(name, scope)
		if i >= 0 && list[i].Command != "" {
			list[i].Enabled = enabled
			return list, nil
		}
		if i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
		wider, found := list.Resolve(name, scope)
		switch {
		case !found:
			return nil, errNoEntry(name, scope)
		case wider.Enabled == enabled:
			return list, nil
		}
		return append(list, Entry{ID: uuid.NewString(), Name: wider.Name, Scope: scope, Args: []string{}, Enabled: enabled}), nil
	})
}

// Remove deletes the entry with this name and exactly this scope.
func (f File) Remove(name string, scope Scope) error {
	return f.update(func(list Entries) (Entries, error) {
		i := list.index(name, scope)
		if i < 0 {
			return nil, errNoEntry(name, scope)
		}
		return slices.Delete(list, i, i+1), nil
	})
}

func errNoEntry(name string, scope Scope) error {
	return fmt.Errorf("there is no entry %q for %s\nSee `handoff mcp list`, and name its scope with --harness and --project.", name, scope)
}
