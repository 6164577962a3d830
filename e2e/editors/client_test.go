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

var holds, equal = wire.Holds, wire.Equal

// definitions names the schema of each method's parameters, or of its result.
var definitions = map[string]string{
	"session/update": "SessionNotification", "session/request_permission": "RequestPermissionRequest", "elicitation/create": "CreateElicitationRequest",
	"initialize": "InitializeResponse", "session/new": "NewSessionResponse", "session/load": "LoadSessionResponse", "session/resume": "ResumeSessionResponse",
	"session/list": "ListSessionsResponse", "session/close": "CloseSessionResponse", "session/prompt": "PromptResponse",
	"session/set_config_option": "SetSessionConfigOptionResponse", "session/set_mode": "SetSessionModeResponse",
	"session/set_model": "SetSessionModeResponse", // the library has dropped it, and it was as empty
}

func fitsProtocol(m wire.Message) error {
	schema := filepath.Join(rig.Checkout(), ".tools/harnesses/acpx/node_modules/@agentclientprotocol/sdk/schema/schema.json#/$defs/") + "/"
	if m.At("error") != nil {
		return wire.Fits(schema+"Error", m.At("error"))
	} else if m.Answers != "" {
		return wire.Fits(schema+definitions[m.Answers], m.At("result"))
	}
	return wire.Fits(schema+cmp.Or(definitions[m.Text("method")], "NoSuchMethod"), m.At("params"))
}

func newRig(t *testing.T, rules ...model.Rule) *rig.Rig {
	t.Parallel()
	r := rig.New(t, model.Rules(rules...)).Both().Scripted()
	r.Install("acpx")
	return r
}

// An editor speaks to `handoff serve acp`. All that it hears must fit the schema.
type editor struct {
	*wire.Client
	*testing.T
	r *rig.Rig
}

func connect(t *testing.T, r *rig.Rig, capabilities object) *editor {
	e := &editor{wire.Start(t, r.Command("handoff", "serve", "acp"), fitsProtocol), t, r}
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

// choose answers the next request for permission that holds a text.
func (e *editor) choose(text, option string) wire.Message {
	e.Helper()
	request := e.Await("session/request_permission", text)
	e.Answer(request, object{"outcome": object{"outcome": "selected", "optionId": option}})
	return request
}

// transcript returns the words and titles that the editor has been given to show.
func (e *editor) transcript() string {
	var shown strings.Builder
	for _, m := range e.Heard() {
		shown.WriteString(m.Text("params.update.content.text") + m.Text("params.update.title"))
	}
	return shown.String()
}
