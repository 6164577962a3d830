package supervisor

import (
	"slices"
	"strings"

	"handoff/internal/event"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// Server records the status of one of the user's MCP servers, and warns of any that failed.
func (s *supervisor) Server(now event.Server) {
	s.serverMu.Lock()
	defer s.serverMu.Unlock()
	now.Problem = text.Line(s.secrets.String(now.Problem), 2*progressWidth)
	servers := s.current().Servers
	if i := slices.IndexFunc(servers, func(given event.Server) bool { return given.Name == now.Name }); i >= 0 {
		if servers[i].Status == now.Status && len(now.Tools) <= len(servers[i].Tools) {
			return
		}
		now.Entry = servers[i].Entry
		s.update(func(r *store.Run) { r.Servers = slices.Concat(r.Servers[:i], []event.Server{now}, r.Servers[i+1:]) })
	}
	if now.Status == event.ServerFailed {
		s.Emit(event.Event{Kind: event.Error, Text: strings.TrimSuffix("MCP server "+now.Name+" did not start: "+now.Problem, ": ")})
	}
}

// noteConnectedServer marks a server as connected when one of its tools answers. Many
// harnesses report a connection in no other way.
func (s *supervisor) noteConnectedServer(e event.Event) {
	if e.Kind != event.ToolCall || e.Outcome != event.OK {
		return
	}
	for _, server := range s.current().Servers {
		if server.Status == event.Passed && strings.HasPrefix(e.Tool, "mcp__"+server.Name+"__") {
			s.Server(event.Server{Name: server.Name, Status: event.Connected})
		}
	}
}
