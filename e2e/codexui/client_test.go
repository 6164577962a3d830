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

var holds, equal = wire.Holds, wire.Equal

// protocol is the schema that the installed Codex writes.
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

func fitsProtocol(m wire.Message) error {
	file, value := "ServerNotification.json", m.Value()
	switch {
	case m.At("error") != nil && m.At("id") == nil: // the schema has no word for the answer to a line with no id
		file, value = "JSONRPCErrorError.json", m.At("error")
	case m.At("error") != nil:
		file = "JSONRPCError.json"
	case m.Answers != "":
		file, value = protocol.results[m.Answers], m.At("result")
	case m.At("id") != nil:
		file = "ServerRequest.json"
	}
	return wire.Fits(filepath.Join(protocol.dir, file), value)
}

func newRig(t *testing.T, rules ...model.Rule) *rig.Rig {
	t.Parallel()
	r := rig.New(t, model.Rules(rules...)).Both().Scripted()
	protocol.Do(func() { loadProtocol(r) })
	return r
}

// A client speaks to `handoff serve codex`. All that it hears, and every request
// that the upstream hears, must fit the schema.
type client struct {
	*wire.Client
	*testing.T
	r      *rig.Rig
	record string // with .in, .out and .pid, what is known of the upstream
}

func connect(t *testing.T, r *rig.Rig) *client {
	t.Helper()
	c := &client{T: t, r: r, record: filepath.Join(t.TempDir(), "upstream")}
	t.Cleanup(func() {
		for line := range strings.Lines(r.Read(c.record + ".in")) {
			if m := wire.Parse(line); strings.HasPrefix(m.Text("id"), "handoff-") {
				if err := wire.Fits(filepath.Join(protocol.dir, "ClientRequest.json"), m.Value()); err != nil {
					t.Errorf("%s breaks the schema: %.1500v", line, err)
				}
			}
		}
	})
	tapped := fmt.Sprintf("echo $$ > %[1]s.pid; tee %[1]s.in | codex app-server | tee %[1]s.out", c.record)
	c.Client = wire.Start(t, r.Command("handoff", "serve", "codex", "--codex", "sh", "--", "-c", tapped), fitsProtocol)
	c.Call("initialize", object{"clientInfo": object{"name": "test", "version": "1"}, "capabilities": object{"experimentalApi": true}})
	c.Send(object{"method": "initialized"})
	return c
}

// thread starts a thread that may write, on a model or else on Codex's own.
func (c *client) thread(model any, approval string) string {
	c.Helper()
	return c.Call("thread/start", object{"model": model, "sandbox": "workspace-write", "approvalPolicy": approval}).Text("result.thread.id")
}

func message(thread, text string) object {
	return object{"threadId": thread, "input": []object{{"type": "text", "text": text}}}
}

// begin starts a turn and returns its id.
func (c *client) begin(thread, text string) string {
	c.Helper()
	return c.Call("turn/start", message(thread, text)).Text("result.turn.id")
}

// ends waits for a turn to end with a status.
func (c *client) ends(turn, status string) wire.Message {
	c.Helper()
	end := c.Await(`"turn/completed"`, turn)
	if end.Text("params.turn.status") != status {
		c.Fatalf("want a turn that is %s: %s", status, end.Line)
	}
	return end
}

func (c *client) say(thread, text string) {
	c.Helper()
	c.ends(c.begin(thread, text), "completed")
}

func (c *client) leave() {
	c.Helper()
	c.In.Close()
	if code, stderr := c.Wait(); code != 0 {
		c.Fatalf("the server ended with %d: %s", code, stderr)
	}
}
