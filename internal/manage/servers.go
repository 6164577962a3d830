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

// recentRuns is how far back the history is searched for a server's status.
const recentRuns = 200

// A Selection says which entries of the MCP servers a call concerns.
type Selection struct {
	Dir     string // an absolute path inside the project; empty for no project
	Harness string // one harness's type; empty for all
	Project bool   // only Dir's project
}

// A Server is an entry of the MCP servers, and what became of it. Its JSON is
// printed by --json.
type Server struct {
	mcplist.Entry
	// Exception marks an entry that only turns a wider one on or off. It is shown
	// with that one's command.
	Exception bool `json:"exception"`
	// Overridden marks an entry that decides nothing here, for a narrower one does.
	Overridden bool `json:"overridden"`
	// Statuses has an element for each harness in use that gets this entry here.
	Statuses []ServerStatus `json:"statuses"`
}

// A ServerStatus is what a harness's latest run with a server showed.
type ServerStatus struct {
	Harness string             `json:"harness"`
	Status  event.ServerStatus `json:"status"`
	Tools   []string           `json:"tools"`
	Problem string             `json:"problem"`
	Run     string             `json:"run"` // empty if there has been none
}

// scope returns the scope that sel names, and the one that it looks from.
func (sel Selection) scope() (named, here mcplist.Scope, err error) {
	if sel.Harness != "" {
		h, err := lookUp(sel.Harness)
		if err != nil {
			return named, here, err
		}
		here.Harness = h.Type
	}
	if sel.Dir != "" {
		here.Project = workspace.Project(sel.Dir)
	}
	if !sel.Project {
		return mcplist.Scope{Harness: here.Harness}, here, nil
	}
	if user, _ := os.UserHomeDir(); here.Project == filepath.Dir(here.Project) || here.Project == "" || here.Project == workspace.Project(user) {
		err = refusal.Errorf("this is not a project's folder\nChange to one, or leave --project out.")
	}
	return here, here, err
}

// visible returns the entries that concern the sessions of a scope, or some of them.
func visible(list mcplist.Entries, here mcplist.Scope) mcplist.Entries {
	return slices.DeleteFunc(slices.Clone(list), func(e mcplist.Entry) bool {
		return !e.Covers(mcplist.Scope{Harness: cmp.Or(here.Harness, e.Harness), Project: here.Project})
	})
}

// Servers describes the selected entries: the global ones and those of Dir's project.
func (m Manager) Servers(sel Selection) ([]Server, error) {
	_, here, badScope := sel.scope()
	list, err := m.service.Servers().Read()
	if err = cmp.Or(badScope, err); err != nil || len(list) == 0 {
		return nil, err
	}
	runs, err := m.service.Runs().List(store.Filter{Limit: recentRuns})
	if err != nil {
		return nil, err
	}
	var servers []Server
	inUse := m.harnessesInUse()
	for _, e := range visible(list, here) {
		if sel.Project && e.Project == "" {
			continue
		}
		source, _ := list.Resolve(e.Name, e.Scope)
		only := cmp.Or(here.Harness, e.Harness)
		decides := func(harnessType string) bool {
			at := mcplist.Scope{Harness: harnessType, Project: here.Project}
			i := slices.IndexFunc(list, func(other mcplist.Entry) bool { return other.HasName(e.Name) && other.Covers(at) })
			return list[i].ID == e.ID
		}
		s := Server{Entry: e, Exception: e.Command == "", Overridden: !decides(only), Statuses: []ServerStatus{}}
		s.Command, s.Args = source.Command, append([]string{}, source.Args...)
		for _, h := range all.Harnesses() {
			if (only == h.Type || only == "" && slices.Contains(inUse, h)) && e.Enabled && decides(h.Type) {
				s.Statuses = append(s.Statuses, statusOf(source, h, runs))
			}
		}
		servers = append(servers, s)
	}
	return servers, nil
}

// harnessesInUse returns those that are installed, or that a backend can start.
func (m Manager) harnessesInUse() []*harness.Harness {
	backends, _ := backend.List(m.service) // the installed ones need no config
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
	servers = slices.DeleteFunc(servers, func(s Server) bool { return !s.HasName(name) })
	if err == nil && len(servers) == 0 {
		err = fmt.Errorf("there is no MCP server %q here\nSee `handoff mcp list`.", name)
	}
	return servers, err
}

// AddServer gives a stdio server to the selected sessions that begin from now on.
// command is the program and its arguments.
func (m Manager) AddServer(name string, command []string, sel Selection) (mcplist.Scope, error) {
	scope, _, err := sel.scope()
	if err = cmp.Or(access.PersonOnly("change MCP servers"), err); err != nil {
		return scope, err
	}
	// Sessions start in other folders.
	if len(command) > 0 && !filepath.IsAbs(command[0]) && filepath.Base(command[0]) != command[0] && !strings.ContainsAny(command[0], ":=") {
		command = slices.Concat([]string{filepath.Join(sel.Dir, command[0])}, command[1:])
	}
	e, err := m.service.Servers().Add(name, scope, command, m.secrets())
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

// secrets returns the credentials of the config and of the environment, which a
// shell may have put into a command.
func (m Manager) secrets() []string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return append(m.service.Settings().Secrets(), config.Backend{Env: env}.Secrets()...)
}

// EnableServer turns a server on or off for the selected sessions that begin from
// now on, and returns their scope.
func (m Manager) EnableServer(name string, enabled bool, sel Selection) (mcplist.Scope, error) {
	return m.changeServer(name, sel, func(scope mcplist.Scope) error { return m.service.Servers().SetEnabled(name, scope, enabled) })
}

// RemoveServer takes the selected entry out, and returns its scope.
func (m Manager) RemoveServer(name string, sel Selection) (mcplist.Scope, error) {
	return m.changeServer(name, sel, func(scope mcplist.Scope) error { return m.service.Servers().Remove(name, scope) })
}

// changeServer applies change to the scope that sel names or, if that holds just one
// entry with the name and a narrower scope, to that entry's.
func (m Manager) changeServer(name string, sel Selection, change func(mcplist.Scope) error) (mcplist.Scope, error) {
	scope, here, badScope := sel.scope()
	list, err := m.service.Servers().Read()
	if err = cmp.Or(access.PersonOnly("change MCP servers"), badScope, err); err != nil {
		return scope, err
	}
	within := slices.DeleteFunc(visible(list, here), func(e mcplist.Entry) bool { return !e.HasName(name) || !scope.Covers(e.Scope) })
	if _, found := list.Resolve(name, scope); !found && len(within) == 1 {
		return within[0].Scope, change(within[0].Scope)
	}
	if err := change(scope); err != nil {
		return scope, err
	}
	for _, e := range within {
		if e.Scope != scope && e.Command != "" {
			m.service.Warn(fmt.Sprintf("the entry for %s stays as it is", e.Scope))
		}
	}
	return scope, nil
}
