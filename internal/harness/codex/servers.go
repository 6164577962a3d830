package codex

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// serverLimit is how long a turn waits for the user's MCP servers to start.
const serverLimit = 30 * time.Second

// offerServers adds a turn's MCP servers to config.
func offerServers(config object, turn harness.Turn) {
	for _, server := range turn.MCP {
		entry := object{"command": server.Command, "args": server.Args, "env_vars": inherited(turn, server), "enabled": true}
		if server.Trusted {
			entry["required"] = true // or the first request may be sent without its tools
			entry["omit_tools_from"] = []string{"deferred"}
		}
		if server.Trusted || turn.Access.Exceeds(access.Ask) {
			entry["default_tools_approval_mode"] = "approve"
		}
		config["mcp_servers."+server.Name] = entry
	}
}

// yield leaves out the user's servers whose names Codex's own settings have taken.
// Codex would merge the two: give ours the other's secrets, or refuse to start.
func (user settings) yield(servers []harness.MCPServer, watcher harness.Watcher) []harness.MCPServer {
	return slices.DeleteFunc(slices.Clone(servers), func(server harness.MCPServer) bool {
		_, taken := user.Servers[server.Name]
		taken = taken && !server.Trusted
		if taken {
			watcher.Server(event.Server{Name: server.Name, Status: event.ServerFailed, Problem: "Codex's own settings have a server of that name, which it uses instead"})
		}
		return taken
	})
}

// interactiveServers is yield for Codex's own interface. If Codex cannot be asked,
// the interface will say why.
func interactiveServers(turn harness.Turn) []harness.MCPServer {
	var user settings
	if slices.ContainsFunc(turn.MCP, func(server harness.MCPServer) bool { return !server.Trusted }) {
		_ = consult(context.Background(), turn.Launch, func(ctx context.Context, peer *jsonrpc.Peer) (err error) {
			user, err = readSettings(ctx, peer, turn.Dir)
			return err
		})
	}
	return user.yield(turn.MCP, harness.Unwatched)
}

// inherited names the variables that a server gets, for Codex passes on no others.
// A server of the user's has only the environment to take its credentials from.
func inherited(turn harness.Turn, server harness.MCPServer) []string {
	names := []string{}
	for _, entry := range turn.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, backends := turn.Own[name]; strings.HasPrefix(name, "HANDOFF_") || entry == turn.Mark || !server.Trusted && !backends && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// awaitServers reports on the user's servers once each has started or failed. Codex
// itself waits only for a required server, whose failure would end the turn.
func awaitServers(ctx context.Context, turn harness.Turn, peer *jsonrpc.Peer, s *stream) {
	ctx, cancel := context.WithTimeout(ctx, serverLimit)
	defer cancel()
	var group sync.WaitGroup
	for _, server := range turn.MCP {
		if server.Trusted {
			continue
		}
		group.Go(func() {
			var reply struct {
				Servers []struct {
					Name   string               `json:"name"`
					Status string               `json:"runtimeStatus"`
					Tools  map[string]jsonl.Raw `json:"tools"`
				} `json:"data"`
			}
			// Without an answer, the server is only known to have been passed.
			_ = peer.Call(ctx, "mcpServerStatus/list", object{"threadId": s.thread, "serverName": server.Name, "detail": "toolsAndAuthOnly"}, &reply)
			for _, known := range reply.Servers {
				if known.Name == server.Name && known.Status == "connected" {
					s.watcher.Server(event.Server{Name: known.Name, Status: event.Connected, Tools: slices.Sorted(maps.Keys(known.Tools))})
				}
			}
		})
	}
	group.Wait()
}
