package codexui

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/e2e/wire"
)

type object = wire.Object

var containsInOrder, equal = wire.ContainsInOrder, wire.Equal

// protocol is the JSON Schema that the installed Codex generates.
var protocol struct {
	sync.Once
	dir     string
	results map[string]string // the file for each method
}

func TestMain(m *testing.M) {
	protocol.dir, _ = os.MkdirTemp("", "schema")
	defer os.RemoveAll(protocol.dir)
	m.Run()
}

func loadProtocol(r *rig.Rig) {
	r.Run("codex", "app-server", "generate-json-schema", "--experimental", "--out", protocol.dir)
	requests := wire.Parse(r.Read(filepath.Join(protocol.dir, "ClientRequest.json")))
	protocol.results = map[string]string{"initialize": "v1/InitializeResponse.json", "config/batchWrite": "v2/ConfigWriteResponse.json", "config/value/write": "v2/ConfigWriteResponse.json"}
	params := requests.Each("oneOf", "properties.params.$ref")
	for i, method := range requests.Each("oneOf", "properties.method.enum.0") {
		if protocol.results[method] == "" {
			protocol.results[method] = "v2/" + strings.TrimSuffix(path.Base(params[i]), "Params") + "Response.json"
		}
	}
}

func validateMessage(m wire.Message) error {
	file, value := "ServerNotification.json", m.Value()
	switch {
	case m.At("error") != nil && m.At("id") == nil: // the schema does not define an error reply without an id
		file, value = "JSONRPCErrorError.json", m.At("error")
	case m.At("error") != nil:
		file = "JSONRPCError.json"
	case m.ReplyTo != "":
		file, value = protocol.results[m.ReplyTo], m.At("result")
	case m.At("id") != nil:
		file = "ServerRequest.json"
	}
	return wire.Validate(filepath.Join(protocol.dir, file), value)
}

func newRig(t *testing.T, rules ...model.Rule) *rig.Rig {
	t.Parallel()
	r := rig.New(t, model.Rules(rules...)).WithAgents().WithScriptedBackends()
	protocol.Do(func() { loadProtocol(r) })
	return r
}

// A client talks to `handoff serve codex`. Every message that it receives, and every
// request that handoff itself sends to Codex, must match the schema.
type client struct {
	*wire.Client
	*testing.T
	r      *rig.Rig
	record string // path prefix of the .in, .out and .pid files that record the upstream Codex
}

func connect(t *testing.T, r *rig.Rig) *client {
	t.Helper()
	c := &client{T: t, r: r, record: filepath.Join(t.TempDir(), "upstream")}
	t.Cleanup(func() {
		for line := range strings.Lines(r.Read(c.record + ".in")) {
			if m := wire.Parse(line); strings.HasPrefix(m.Text("id"), "handoff-") {
				if err := wire.Validate(filepath.Join(protocol.dir, "ClientRequest.json"), m.Value()); err != nil {
					t.Errorf("%s breaks the schema: %.1500v", line, err)
				}
			}
		}
	})
	tapped := fmt.Sprintf("echo $$ > %[1]s.pid; tee %[1]s.in | codex app-server | tee %[1]s.out", c.record)
	c.Client = wire.Start(t, r.Command("handoff", "serve", "codex", "--codex", "sh", "--", "-c", tapped), validateMessage)
	c.Call("initialize", object{"clientInfo": object{"name": "test", "version": "1"}, "capabilities": object{"experimentalApi": true}})
	c.Send(object{"method": "initialized"})
	return c
}

// startThread starts a thread with write access. A nil model selects Codex's default.
func (c *client) startThread(model any, approval string) string {
	c.Helper()
	return c.Call("thread/start", object{"model": model, "sandbox": "workspace-write", "approvalPolicy": approval}).Text("result.thread.id")
}

func message(thread, text string) object {
	return object{"threadId": thread, "input": []object{{"type": "text", "text": text}}}
}

// startTurn starts a turn and returns its id.
func (c *client) startTurn(thread, text string) string {
	c.Helper()
	return c.Call("turn/start", message(thread, text)).Text("result.turn.id")
}

// awaitTurn waits for a turn to end, and checks its status.
func (c *client) awaitTurn(turn, status string) wire.Message {
	c.Helper()
	end := c.Await(`"turn/completed"`, turn)
	if end.Text("params.turn.status") != status {
		c.Fatalf("want a turn that is %s: %s", status, end.Line)
	}
	return end
}

func (c *client) runTurn(thread, text string) {
	c.Helper()
	c.awaitTurn(c.startTurn(thread, text), "completed")
}

func (c *client) disconnect() {
	c.Helper()
	c.In.Close()
	if code, stderr := c.Wait(); code != 0 {
		c.Fatalf("the server ended with %d: %s", code, stderr)
	}
}
