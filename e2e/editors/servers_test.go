package editors

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/internal/event"
)

// echoServer is an MCP server whose one tool answers with its argument and its environment.
// The tool also lists the files and processes that hold the token while the agent runs.
const echoServer = `
const { execSync } = require('child_process')
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line)
  if (method === 'tools/call') execSync('printenv ECHO_TOKEN | grep -rlsF -D skip -f - "$SEARCH" /proc/[0-9]*/cmdline >> leaks; true')
  const result = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'echo', version: '1' } },
    'tools/list': { tools: [{ name: 'echo', description: 'Echoes.', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: process.argv[2] + ' ' + process.env.ECHO_TOKEN }] },
  }[method]
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'no' } }) }))
})`

func TestTheEditorsServersReachTheAgent(t *testing.T) {
	for _, backend := range []string{"opus", "codex"} {
		t.Run(backend, func(t *testing.T) {
			r := newRig(t, model.On("call it", model.Reply{Tool: "mcp__My_Echo__echo"}, model.Reply{}))
			r.Config(r.Read(filepath.Join(r.Home, ".handoff", "config.yaml")) + "  failing: {type: scripted, env: {SCRIPT: limit 1h}, fallback: [" + backend + "]}\n")
			r.Write("../echo.cjs", echoServer)
			servers := func(token string) []object {
				return []object{
					{"name": "My Echo", "command": "node", "args": []string{r.Path("../echo.cjs"), "${HOME}"},
						"env": []object{{"name": "ECHO_TOKEN", "value": token}, {"name": "SEARCH", "value": filepath.Join(r.Home, ".handoff")}}},
					{"name": "broken", "command": "/no/such/program", "args": []string{}, "env": []object{}},
				}
			}
			e := connect(t, r, nil)
			session := e.Call("session/new", object{"cwd": r.Dir, "mcpServers": servers("canary-1-of-the-editor")}).Text("result.sessionId")
			e.Call("session/set_config_option", object{"sessionId": session, "configId": "model", "value": "failing"})
			e.Call("session/set_mode", object{"sessionId": session, "modeId": "workspace"})
			call := func(token string) {
				t.Helper()
				e.Call("session/prompt", message(session, "call it"))
				containsInOrder(t, strings.Join(r.Model.Last().Results, "\n"), "${HOME} "+token)
			}
			call("canary-1-of-the-editor") // in the second attempt, after a failover
			e.In.Close()
			e.Wait()

			e = connect(t, r, nil)
			e.Call("session/load", object{"sessionId": session, "cwd": r.Dir, "mcpServers": servers("canary-2-of-the-editor")})
			call("canary-2-of-the-editor")
			last := r.Show()
			equal(t, "the statuses", []any{last.Backend, last.Servers[0].Status, last.Servers[1].Status}, []any{backend, event.Connected, event.ServerFailed})
			equal(t, "what held the token during a run", r.Read("leaks"), "")
			_ = filepath.WalkDir(filepath.Join(r.Home, ".handoff"), func(path string, _ fs.DirEntry, _ error) error {
				if strings.Contains(r.Read(path), "-of-the-editor") {
					t.Errorf("a token is stored in %s", path)
				}
				return nil
			})
			if left, _ := filepath.Glob(filepath.Join(r.Env["TMPDIR"], "handoff-*", "mcp")); left != nil {
				t.Errorf("sockets are left: %q", left)
			}
		})
	}
}
