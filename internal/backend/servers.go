package backend

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/mcplist"
	"handoff/internal/service"
	"handoff/internal/workspace"
)

// AddServers gives a turn on b the user's MCP servers, if they are supported, and
// returns their statuses. If they are not, it warns, and the turn goes without.
func AddServers(s *service.Service, turn *harness.Turn, b Backend, supported bool) (statuses []event.Server) {
	list, err := s.Servers().Read()
	if err != nil {
		s.Warnf("your MCP servers are left out: %v", err)
	}
	if len(list) == 0 {
		return nil
	}
	var leftOut []string
	for _, e := range list.EnabledFor(mcplist.Scope{Harness: b.Type, Project: workspace.Project(turn.Dir)}) {
		status := event.Passed
		if supported {
			turn.MCP = append(turn.MCP, harness.MCPServer{Name: e.Name, Command: e.Command, Args: append([]string{}, e.Args...)})
		} else {
			status, leftOut = event.Unsupported, append(leftOut, e.Name)
		}
		statuses = append(statuses, event.Server{Name: e.Name, Entry: e.ID, Status: status})
	}
	if leftOut != nil {
		s.Warnf("%s cannot be given MCP servers here, so it goes without %s", b.Harness.Title, strings.Join(leftOut, ", "))
	}
	return statuses
}
