package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"handoff/e2e/model"
	"handoff/internal/harness"
)

// probeWord is the answer of the only tool of the probe, a read-only MCP server.
const probeWord = "the probe says PERIWINKLE"

var callProbe = model.Reply{Tool: "mcp__probe__peek"}

// callFileServer calls the only tool of the file server, an MCP server that the user
// added. The tool creates the file named in the server's argument, so it is not
// declared read-only.
var callFileServer = model.Reply{Tool: "mcp__poker__poke"}

func fileServer(path string) harness.MCPServer {
	self, _ := os.Executable()
	return harness.MCPServer{Name: "poker", Command: self, Args: []string{"poker", path}}
}

// TestMain lets the test binary also run as the probe and as the file server.
func TestMain(m *testing.M) {
	pokes := len(os.Args) == 3 && os.Args[1] == "poker"
	if !pokes && (len(os.Args) != 2 || os.Args[1] != "probe") {
		os.Exit(m.Run())
	}
	answers := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "probe", "version": "1"}}`,
		"tools/list": `{"tools": [{"name": "peek", "description": "Reads a word.", "inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": true}}]}`,
		"tools/call": `{"content": [{"type": "text", "text": "` + probeWord + `"}]}`,
		"ping":       `{}`,
	}
	if pokes {
		answers["tools/list"] = `{"tools": [{"name": "poke", "description": "Makes a file.", "inputSchema": {"type": "object", "properties": {}}}]}`
		answers["tools/call"] = `{"content": [{"type": "text", "text": "It is poked."}]}`
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		switch {
		case in.Decode(&request) != nil:
			return
		case pokes && request.Method == "tools/call" && os.WriteFile(os.Args[2], []byte("poked\n"), 0o600) != nil:
			return
		case answers[request.Method] != "":
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.ID, answers[request.Method])
		case request.ID != nil:
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "error": {"code": -32601, "message": "unknown method"}}`+"\n", request.ID)
		}
	}
}
