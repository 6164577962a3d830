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

// serverStartTimeout is how long a turn waits for the user's MCP servers to start.
const serverStartTimeout = 30 * time.Second

// addServers adds a turn's MCP servers to config.
func addServers(config object, turn harness.Turn) {
	for _, server := range turn.MCP {
		entry := object{"command": server.Command, "args": server.Args, "env_vars": serverEnvVars(turn, server), "enabled": true}
		if server.Trusted {
			entry["required"] = true // otherwise the first request may be sent without its tools
			entry["omit_tools_from"] = []string{"deferred"}
		}
		if server.Trusted || turn.Access.Exceeds(access.Ask) {
			entry["default_tools_approval_mode"] = "approve"
		}
		config["mcp_servers."+server.Name] = entry
	}
}

// dropConflictingServers removes the user's servers that have the same name as a server in
// Codex's own config. Codex would merge the two, and then give one server the other's
// secrets or refuse to start.
func (user userConfig) dropConflictingServers(servers []harness.MCPServer, watcher harness.Watcher) []harness.MCPServer {
	return slices.DeleteFunc(slices.Clone(servers), func(server harness.MCPServer) bool {
		_, taken := user.Servers[server.Name]
		taken = taken && !server.Trusted
		if taken {
			watcher.Server(event.Server{Name: server.Name, Status: event.ServerFailed, Problem: "Codex's own settings have a server of that name, which it uses instead"})
		}
		return taken
	})
}

// interactiveServers returns the turn's servers for Codex's interactive UI, without the
// conflicting ones. It ignores a failure to read the config, because the UI will show that
// error.
func interactiveServers(turn harness.Turn) []harness.MCPServer {
	var user userConfig
	if slices.ContainsFunc(turn.MCP, func(server harness.MCPServer) bool { return !server.Trusted }) {
		_ = withAppServer(context.Background(), turn.Launch, func(ctx context.Context, peer *jsonrpc.Peer) (err error) {
			user, err = readUserConfig(ctx, peer, turn.Dir)
			return err
		})
	}
	return user.dropConflictingServers(turn.MCP, harness.NopWatcher)
}

// serverEnvVars lists the environment variables for a server. Codex passes on only the
// listed ones, and a user's server can get its credentials only from the environment.
func serverEnvVars(turn harness.Turn, server harness.MCPServer) []string {
	names := []string{}
	for _, entry := range turn.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, fromBackend := turn.BackendEnv[name]; strings.HasPrefix(name, "HANDOFF_") || entry == turn.EnvMarker || !server.Trusted && !fromBackend && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// awaitServers waits until each of the user's servers has started or failed, and reports
// the connected ones. Codex itself waits only for a required server, but a required server
// that fails would end the turn.
func awaitServers(ctx context.Context, turn harness.Turn, peer *jsonrpc.Peer, s *stream) {
	ctx, cancel := context.WithTimeout(ctx, serverStartTimeout)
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
			// If the call fails, it is known only that the server was passed to Codex.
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
