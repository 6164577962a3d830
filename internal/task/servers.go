package task

import (
	"context"
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/mcplist"
	"handoff/internal/store"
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

// driveWithServers drives a turn with the user's MCP servers. Some harnesses wait
// without end for one that hangs, so a silent harness is tried again without them.
func (v *supervision) driveWithServers(ctx context.Context, b Backend, bare harness.Turn) (string, error) {
	turn := bare
	statuses := v.offerServers(&turn, b, b.Harness.MCP)
	if statuses != nil {
		v.supervisor.Update(func(r *store.Run) { r.Servers = statuses })
	}
	answer, err := v.supervisor.Drive(ctx, b.Harness.Driver, turn)
	if !harness.WasSilent(err) || len(turn.MCP) == len(bare.MCP) {
		return answer, err
	}
	for _, server := range statuses {
		server.Status, server.Problem = event.ServerFailed, b.Harness.Title+" stayed silent with your servers, and was started again without them"
		v.supervisor.Server(server)
	}
	return v.supervisor.Drive(ctx, b.Harness.Driver, bare)
}
