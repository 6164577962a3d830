package codexui

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/wire"
)

func TestAPlainThreadIsRelayedUnchanged(t *testing.T) {
	r := newRig(t, model.On("Touch", model.Reply{Shell: "touch made"}, model.Reply{Say: "Touched."}))
	c := connect(t, r)
	turn := c.startTurn(c.startThread(nil, "untrusted"), "Touch it")
	c.Answer(c.Await("item/commandExecution/requestApproval"), object{"decision": "accept"})
	c.awaitTurn(turn, "completed")
	const unknown = `{"params": {"z":1.50,"a":"\u00e9"},  "method":"no/such/method","id":"mine"}` + "\n"
	_, _ = io.WriteString(c.In, unknown)
	c.Await(`"mine"`, "no/such/method")
	c.Call("thread/list", object{})
	c.disconnect()

	containsInOrder(t, r.Read(c.record+".in"), `"accept"`, unknown)
	var received strings.Builder
	for _, m := range c.Messages() {
		received.WriteString(m.Line + "\n")
	}
	containsInOrder(t, received.String(), "Touched.")
	equal(t, "what the client received", received.String(), r.Read(c.record+".out"))
	equal(t, "runs", len(r.Runs()), 0)
}

func TestBackendsAreModelsThatCodexNeverHearsOf(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	var models []string
	for cursor := any(nil); ; {
		page := c.Call("model/list", object{"limit": 4, "cursor": cursor})
		models, cursor = append(models, page.Each("result.data", "model")...), page.At("result.nextCursor")
		if cursor == nil {
			break
		}
	}
	ours := slices.DeleteFunc(slices.Clone(models), func(name string) bool { return !strings.HasPrefix(name, "handoff/") })
	equal(t, "the backends", ours, "[handoff/opus handoff/codex handoff/agent handoff/other handoff/spent]")
	containsInOrder(t, strings.Join(models, " "), "gpt-5.5")

	// If the user chooses a backend and then undoes that, the thread stays a native Codex
	// thread.
	thread := c.startThread("handoff/agent", "never")
	c.Call("thread/settings/update", object{"threadId": thread, "permissions": ":read-only",
		"collaborationMode": object{"mode": "default", "settings": object{"model": "handoff/other"}}})
	equal(t, "the model", c.Await("thread/settings/updated").Text("params.threadSettings.model"), "handoff/other")
	edit := func(key string, value any) object {
		return object{"keyPath": key, "value": value, "mergeStrategy": "replace"}
	}
	c.Call("config/batchWrite", object{"edits": []object{edit("model", "handoff/other"), edit("model_reasoning_effort", "none"), edit("hide_agent_reasoning", true)}})
	c.Call("config/value/write", edit("model", "handoff/other"))
	c.CallFails("thread/start", object{"model": "handoff/other", "ephemeral": true}, "temporary thread")
	c.CallFails("thread/start", object{"model": "handoff/nobody"}, `unknown backend "nobody"`)
	c.Call("thread/settings/update", object{"threadId": thread, "model": "gpt-5.5"})
	c.runTurn(thread, "hello")
	c.disconnect()

	equal(t, "runs", len(r.Runs()), 0)
	equal(t, "the model that was asked", r.Model.Last().Model, "gpt-5.5")
	config := r.Read(filepath.Join(r.Home, ".codex", "config.toml"))
	containsInOrder(t, config, `model = "gpt-5.5"`, "hide_agent_reasoning")
	if strings.Contains(r.Read(c.record+".in"), "handoff/") || strings.Contains(config, "effort") {
		t.Errorf("Codex was told of a backend:\n%s\n%s", r.Read(c.record+".in"), config)
	}
}

func TestTheSchemaCheckCanFail(t *testing.T) {
	newRig(t)
	for _, m := range []wire.Message{
		wire.Parse(`{"method":"item/completed","params":{"threadId":"a","turnId":"b","completedAtMs":1,"item":{"type":"agentMessage","id":"c"}}}`),
		wire.Parse(`{"id":1,"method":"item/tool/requestUserInput","params":{}}`),
	} {
		if err := validateMessage(m); err == nil || !strings.Contains(err.Error(), "missing propert") {
			t.Errorf("%s: %.300v", m.Line, err)
		}
	}
}
