package claude

import (
	"strings"

	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
)

func mcpConfig(servers []harness.MCPServer) ([]byte, error) {
	if len(servers) == 0 {
		return nil, nil
	}
	config := object{}
	for _, server := range servers {
		config[server.Name] = object{"command": server.Command, "args": server.Args, "alwaysLoad": server.Trusted}
	}
	return jsonl.Encode(object{"mcpServers": config})
}

// reportServers reports the status of the MCP servers in an init message. The message does
// not say why a server failed.
func (s *stream) reportServers(line []byte) {
	init := jsonl.As[struct {
		Tools   []string `json:"tools"`
		Servers []struct {
			Name   string `json:"name"`
			Status string `json:"status"`
		} `json:"mcp_servers"`
	}](line)
	for _, server := range init.Servers {
		switch server.Status {
		case "failed":
			s.watcher.Server(event.Server{Name: server.Name, Status: event.ServerFailed})
		case "connected":
			var tools []string
			for _, name := range init.Tools {
				if tool, ok := strings.CutPrefix(name, "mcp__"+server.Name+"__"); ok {
					tools = append(tools, tool)
				}
			}
			s.watcher.Server(event.Server{Name: server.Name, Status: event.Connected, Tools: tools})
		}
	}
}
