package manage

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/mcplist"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// recentRuns is how many of the latest runs are searched for a server's status.
const recentRuns = 200

// A Selection limits which MCP server entries a call uses.
type Selection struct {
	Dir     string // an absolute path inside the project; empty for no project
	Harness string // one harness's type; empty for all
	Project bool   // only Dir's project
}

// A Server is an entry in the list of MCP servers, with its status. Its JSON is printed
// by --json.
type Server struct {
	mcplist.Entry
	// Exception is true if the entry only enables or disables an entry with a wider scope.
	// It is shown with the command of that entry.
	Exception bool `json:"exception"`
	// Overridden is true if the entry has no effect here, because an entry with a narrower
	// scope applies.
	Overridden bool `json:"overridden"`
	// Statuses has one element for each harness in use that gets this entry in this folder.
	Statuses []ServerStatus `json:"statuses"`
}

// A ServerStatus is the status of a server in the latest run of a harness that had the
// server.
type ServerStatus struct {
	Harness string             `json:"harness"`
	Status  event.ServerStatus `json:"status"`
	Tools   []string           `json:"tools"`
	Problem string             `json:"problem"`
	Run     string             `json:"run"` // empty if there has been none
}

// scopes returns the scope that sel selects, and the scope of a session in sel.Dir. They
// differ only in that current always includes the project.
func (sel Selection) scopes() (selected, current mcplist.Scope, err error) {
	if sel.Harness != "" {
		h, err := findHarness(sel.Harness)
		if err != nil {
			return selected, current, err
		}
		current.Harness = h.Type
	}
	if sel.Dir != "" {
		current.Project = workspace.Project(sel.Dir)
	}
	if !sel.Project {
		return mcplist.Scope{Harness: current.Harness}, current, nil
	}
	user, _ := os.UserHomeDir()
	if current.Project == filepath.Dir(current.Project) || current.Project == "" || current.Project == workspace.Project(user) {
		return current, current, refusal.Errorf("this is not a project's folder\nChange to one, or leave --project out.")
	}
	return current, current, nil
}

// visibleEntries returns the entries that apply to at least some sessions of a scope.
func visibleEntries(list mcplist.Entries, current mcplist.Scope) mcplist.Entries {
	return slices.DeleteFunc(slices.Clone(list), func(e mcplist.Entry) bool {
		return !e.Covers(mcplist.Scope{Harness: cmp.Or(current.Harness, e.Harness), Project: current.Project})
	})
}

// Servers describes the selected entries: the global ones and those of Dir's project.
func (m Manager) Servers(sel Selection) ([]Server, error) {
	_, current, err := sel.scopes()
	if err != nil {
		return nil, err
	}
	list, err := m.service.Servers().Read()
	if err != nil || len(list) == 0 {
		return nil, err
	}
	runs, err := m.service.Runs().List(store.Filter{Limit: recentRuns})
	if err != nil {
		return nil, err
	}
	var servers []Server
	inUse := m.harnessesInUse()
	for _, e := range visibleEntries(list, current) {
		if sel.Project && e.Project == "" {
			continue
		}
		source, _ := list.Resolve(e.Name, e.Scope)
		only := cmp.Or(current.Harness, e.Harness)
		appliesTo := func(harnessType string) bool {
			at := mcplist.Scope{Harness: harnessType, Project: current.Project}
			i := slices.IndexFunc(list, func(other mcplist.Entry) bool { return other.HasName(e.Name) && other.Covers(at) })
			return list[i].ID == e.ID
		}
		s := Server{Entry: e, Exception: e.Command == "", Overridden: !appliesTo(only), Statuses: []ServerStatus{}}
		s.Command, s.Args = source.Command, append([]string{}, source.Args...)
		for _, h := range all.Harnesses() {
			if (only == h.Type || only == "" && slices.Contains(inUse, h)) && e.Enabled && appliesTo(h.Type) {
				s.Statuses = append(s.Statuses, statusOf(source, h, runs))
			}
		}
		servers = append(servers, s)
	}
	return servers, nil
}

// harnessesInUse returns the harnesses that are installed, or that a backend can start.
func (m Manager) harnessesInUse() []*harness.Harness {
	backends, _ := backend.List(m.service) // with a broken config, installed harnesses are still found
	return slices.DeleteFunc(slices.Clone(all.Harnesses()), func(h *harness.Harness) bool {
		starts := func(b backend.Backend) bool { return b.Harness == h && b.Usable() == nil }
		return !slices.ContainsFunc(backends, starts) && (h.Internal || !starts(backend.Plain(h)))
	})
}

func statusOf(e mcplist.Entry, h *harness.Harness, newestFirst []*store.Run) ServerStatus {
	if !h.MCP {
		return ServerStatus{Harness: h.Type, Status: event.Unsupported, Tools: []string{}}
	}
	for _, r := range newestFirst {
		for _, seen := range r.Servers {
			if seen.Entry == e.ID && r.Harness == h.Type {
				return ServerStatus{h.Type, seen.Status, append([]string{}, seen.Tools...), seen.Problem, r.ID}
			}
		}
	}
	return ServerStatus{Harness: h.Type, Status: event.Configured, Tools: []string{}}
}

// Server describes the selected entries that have a name.
func (m Manager) Server(name string, sel Selection) ([]Server, error) {
	servers, err := m.Servers(sel)
	if err != nil {
		return nil, err
	}
	servers = slices.DeleteFunc(servers, func(s Server) bool { return !s.HasName(name) })
	if len(servers) == 0 {
		return nil, fmt.Errorf("there is no MCP server %q here\nSee `handoff mcp list`.", name)
	}
	return servers, nil
}

// AddServer adds a stdio server for future sessions in the selected scope. command is
// the program and its arguments.
func (m Manager) AddServer(name string, command []string, sel Selection) (mcplist.Scope, error) {
	return m.saveServer(name, command, sel, m.service.Servers().Add)
}

// EditServer gives another command to the server of exactly the selected scope.
func (m Manager) EditServer(name string, command []string, sel Selection) (mcplist.Scope, error) {
	return m.saveServer(name, command, sel, m.service.Servers().SetCommand)
}

// A serverSaver stores a server's command, unless that holds one of secrets.
type serverSaver func(name string, scope mcplist.Scope, command, secrets []string) (mcplist.Entry, error)

func (m Manager) saveServer(name string, command []string, sel Selection, save serverSaver) (mcplist.Scope, error) {
	if err := access.PersonOnly("change MCP servers"); err != nil {
		return mcplist.Scope{}, err
	}
	scope, _, err := sel.scopes()
	if err != nil {
		return scope, err
	}
	if command, err = resolveCommand(command, sel.Dir); err != nil {
		return scope, err
	}
	e, err := save(name, scope, command, m.secrets())
	if err != nil {
		return scope, err
	}
	if _, err := exec.LookPath(e.Command); err != nil {
		m.service.Warn(fmt.Sprintf("the server cannot start yet: %v", err))
	}
	for _, arg := range e.Args {
		if info, err := os.Stat(filepath.Join(sel.Dir, arg)); err == nil && !info.IsDir() && !filepath.IsAbs(arg) {
			m.service.Warn(fmt.Sprintf("%s will be looked for in each session's folder; give its whole path to mean this one", arg))
		}
	}
	if h := all.Lookup(scope.Harness); h != nil && !h.MCP {
		m.service.Warn(h.Title + " cannot be given MCP servers, so this one is unsupported")
	}
	return scope, nil
}

// secrets returns the credentials in the config and in the environment. A shell may have
// expanded one of them into a server's command.
func (m Manager) secrets() []string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return append(m.service.Settings().Secrets(), config.Backend{Env: env}.Secrets()...)
}

// EnableServer enables or disables a server for future sessions in the selected scope,
// and returns that scope.
func (m Manager) EnableServer(name string, enabled bool, sel Selection) (mcplist.Scope, error) {
	return m.changeServer(name, sel, func(scope mcplist.Scope) error { return m.service.Servers().SetEnabled(name, scope, enabled) })
}

// RemoveServer removes the selected entry, and returns its scope.
func (m Manager) RemoveServer(name string, sel Selection) (mcplist.Scope, error) {
	return m.changeServer(name, sel, func(scope mcplist.Scope) error { return m.service.Servers().Remove(name, scope) })
}

// changeServer calls change with the scope that sel selects. If the name is not defined
// for that scope, but exactly one entry inside it has the name, it uses that entry's
// narrower scope instead.
func (m Manager) changeServer(name string, sel Selection, change func(mcplist.Scope) error) (mcplist.Scope, error) {
	if err := access.PersonOnly("change MCP servers"); err != nil {
		return mcplist.Scope{}, err
	}
	scope, current, err := sel.scopes()
	if err != nil {
		return scope, err
	}
	list, err := m.service.Servers().Read()
	if err != nil {
		return scope, err
	}
	within := slices.DeleteFunc(visibleEntries(list, current), func(e mcplist.Entry) bool { return !e.HasName(name) || !scope.Covers(e.Scope) })
	if _, found := list.Resolve(name, scope); !found && len(within) == 1 {
		return within[0].Scope, change(within[0].Scope)
	}
	if err := change(scope); err != nil {
		return scope, err
	}
	for _, e := range within {
		if !e.Same(scope) && e.Command != "" {
			m.service.Warn(fmt.Sprintf("the entry for %s stays as it is", e.Scope))
		}
	}
	return scope, nil
}
