package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"handoff/e2e/model"
)

// probeWord is what the one tool of the probe, an MCP server, answers.
const probeWord = "the probe says PERIWINKLE"

var callProbe = model.Reply{Tool: "mcp__probe__peek"}

// TestMain makes the test binary the probe too.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "probe" {
		os.Exit(m.Run())
	}
	answers := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "probe", "version": "1"}}`,
		"tools/list": `{"tools": [{"name": "peek", "description": "Reads a word.", "inputSchema": {"type": "object", "properties": {}}, "annotations": {"readOnlyHint": true}}]}`,
		"tools/call": `{"content": [{"type": "text", "text": "` + probeWord + `"}]}`,
		"ping":       `{}`,
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		switch {
		case in.Decode(&request) != nil:
			return
		case answers[request.Method] != "":
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.ID, answers[request.Method])
		case request.ID != nil:
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "error": {"code": -32601, "message": "unknown method"}}`+"\n", request.ID)
		}
	}
}
