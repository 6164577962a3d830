package editors

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/e2e/wire"
)

type object = wire.Object

var containsInOrder, equal = wire.ContainsInOrder, wire.Equal

// definitions names the schema of each method's parameters, or of its result.
var definitions = map[string]string{
	"session/update": "SessionNotification", "session/request_permission": "RequestPermissionRequest", "elicitation/create": "CreateElicitationRequest",
	"initialize": "InitializeResponse", "session/new": "NewSessionResponse", "session/load": "LoadSessionResponse", "session/resume": "ResumeSessionResponse",
	"session/list": "ListSessionsResponse", "session/close": "CloseSessionResponse", "session/prompt": "PromptResponse",
	"session/set_config_option": "SetSessionConfigOptionResponse", "session/set_mode": "SetSessionModeResponse",
	"session/set_model": "SetSessionModeResponse", // the library no longer defines this response, which was also empty
}

func validateMessage(m wire.Message) error {
	schema := filepath.Join(rig.RepoRoot(), ".tools/harnesses/acpx/node_modules/@agentclientprotocol/sdk/schema/schema.json#/$defs/") + "/"
	if m.At("error") != nil {
		return wire.Validate(schema+"Error", m.At("error"))
	} else if m.ReplyTo != "" {
		return wire.Validate(schema+definitions[m.ReplyTo], m.At("result"))
	}
	return wire.Validate(schema+cmp.Or(definitions[m.Text("method")], "NoSuchMethod"), m.At("params"))
}

func newRig(t *testing.T, rules ...model.Rule) *rig.Rig {
	t.Parallel()
	r := rig.New(t, model.Rules(rules...)).WithAgents().WithScriptedBackends()
	r.Install("acpx")
	return r
}

// An editor talks to `handoff serve acp`. Every message that it receives must match the
// schema.
type editor struct {
	*wire.Client
	*testing.T
	r *rig.Rig
}

func connect(t *testing.T, r *rig.Rig, capabilities object) *editor {
	e := &editor{wire.Start(t, r.Command("handoff", "serve", "acp"), validateMessage), t, r}
	e.Call("initialize", object{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

func (e *editor) session(backend string) string {
	e.Helper()
	id := e.Call("session/new", object{"cwd": e.r.Dir, "mcpServers": []any{}}).Text("result.sessionId")
	e.Call("session/set_config_option", object{"sessionId": id, "configId": "model", "value": backend})
	return id
}

func message(session, text string) object {
	return object{"sessionId": session, "prompt": []object{{"type": "text", "text": text}}}
}

// choose answers the next permission request that contains text.
func (e *editor) choose(text, option string) wire.Message {
	e.Helper()
	request := e.Await("session/request_permission", text)
	e.Answer(request, object{"outcome": object{"outcome": "selected", "optionId": option}})
	return request
}

// transcript returns the text and titles that were sent to the editor for display.
func (e *editor) transcript() string {
	var shown strings.Builder
	for _, m := range e.Messages() {
		shown.WriteString(m.Text("params.update.content.text") + m.Text("params.update.title"))
	}
	return shown.String()
}
