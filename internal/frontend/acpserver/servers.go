package acpserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/mcplist"
	"handoff/internal/service"
	"handoff/internal/store"
)

// maxServerName leaves room for a tool's name, since models limit the two together.
const maxServerName = 32

// An mcpServer is an element of mcpServers. Only a stdio server has a command.
type mcpServer struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
}

// setServers replaces a session's MCP servers. They are kept only in memory: an editor
// sends them again when it loads or resumes the session.
func (s *server) setServers(svc *service.Service, session string, given []mcpServer) {
	var servers []store.EditorServer
	for _, g := range given {
		if g.Command == "" {
			svc.Warnf("the editor's MCP server %q is left out: only stdio servers are passed on", g.Name)
			continue
		}
		env := map[string]string{}
		for _, variable := range g.Env {
			env[variable.Name] = variable.Value
		}
		servers = append(servers, store.EditorServer{Name: serverName(g.Name, servers), Command: g.Command, Args: g.Args, Env: env})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if servers == nil {
		delete(s.servers, session)
	} else {
		s.servers[session] = servers
	}
}

func (s *server) serversOf(session string) []store.EditorServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.servers[session]
}

// serverName turns an editor's label into a name that every harness accepts, and that
// neither handoff's own server nor one of taken has.
func serverName(label string, taken []store.EditorServer) string {
	words := strings.FieldsFunc(label, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-'
	})
	base := strings.Join(words, "_") // never "__", which separates a server's name from a tool's
	if strings.HasPrefix(strings.ToLower(base), mcplist.ReservedName) {
		base = "editor_" + base
	}
	base = cmp.Or(strings.Trim(base[:min(len(base), maxServerName)], "-_"), "editor")
	name := base
	for n := 2; slices.ContainsFunc(taken, func(other store.EditorServer) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}
