package task

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/mcplist"
	"handoff/internal/workspace"
)

// Servers returns the list of the user's MCP servers.
func (s *Service) Servers() mcplist.File { return mcplist.File(s.Home.Join("mcp.json")) }

// offerServers gives a turn on b the user's MCP servers, if it takes any, and returns
// their statuses. The work goes on without those that it cannot have.
func (s *Service) offerServers(turn *harness.Turn, b Backend, takes bool) (statuses []event.Server) {
	list, err := s.Servers().Read()
	if err != nil {
		s.warnf("your MCP servers are left out: %v", err)
	}
	if len(list) == 0 {
		return nil
	}
	var left []string
	for _, e := range list.For(mcplist.Scope{Harness: b.Type, Project: workspace.Project(turn.Dir)}) {
		status := event.Passed
		if takes {
			turn.MCP = append(turn.MCP, harness.MCPServer{Name: e.Name, Command: e.Command, Args: append([]string{}, e.Args...)})
		} else {
			status, left = event.Unsupported, append(left, e.Name)
		}
		statuses = append(statuses, event.Server{Name: e.Name, Entry: e.ID, Status: status})
	}
	if left != nil {
		s.warnf("%s cannot be given MCP servers here, so it goes without %s", b.Harness.Title, strings.Join(left, ", "))
	}
	return statuses
}
