//go:build unix

package editors

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/wire"
	"handoff/internal/store"
)

func TestATurnOnClaudeCodeIsStreamed(t *testing.T) {
	r := newRig(t)
	question := object{"questions": []object{{"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []object{{"label": "Red", "description": "r"}, {"label": "Blue", "description": "b"}}}}}
	r.Model.SetScript(model.Rules(model.On("Work",
		model.Reply{Think: "Let me see.", Say: "First a file.", Write: &model.File{Path: r.Path("note.txt"), Content: "one\n"}},
		model.Reply{Tool: "Edit", Input: object{"file_path": r.Path("note.txt"), "old_string": "one", "new_string": "two"}},
		model.Reply{Shell: "python3 -c 1; touch denied"},
		model.Reply{Tool: "AskUserQuestion", Input: question},
		model.Reply{Say: "All is done."})))
	e := connect(t, r, nil)
	session := e.session("opus")
	e.Await("available_commands_update", `"switch"`, `"compact"`)
	answered := e.CallAsync("session/prompt", object{"sessionId": session, "prompt": []object{
		{"type": "text", "text": "Work on "},
		{"type": "resource", "resource": object{"uri": "file:///my%20file.go", "text": "package unsaved"}}}})
	call := e.choose("note.txt", "allow").Text("params.toolCall.toolCallId")
	equal(t, "the new file", e.Await(`"tool_call"`, call).At("params.update.content.0"), object{"type": "diff", "path": r.Path("note.txt"), "newText": "one\n"})
	call = e.choose("note.txt", "allow").Text("params.toolCall.toolCallId")
	e.Await("tool_call_update", call, `"completed"`, `"oldText":"one\n"`, `"newText":"two\n"`)
	e.Await("tool_call_update", e.choose("touch denied", "deny").Text("params.toolCall.toolCallId"), `"failed"`)
	e.choose("Which colour?", "2")
	end := answered()
	equal(t, "the end", []string{end.Text("result.stopReason"), end.Text("result.usage.outputTokens")}, "[end_turn 50]")
	containsInOrder(t, e.transcript(), "Let me see.", "First a file.", "touch denied", "All is done.")
	equal(t, "times that the answer was sent", strings.Count(e.transcript(), "All is done."), 1)
	containsInOrder(t, r.Model.Last().Text, "Work on `/my file.go`", "package unsaved", "Blue")
	equal(t, "the files", r.Show().ChangedFiles, "[note.txt]")
}

func TestQuestionsAndPlans(t *testing.T) {
	r := newRig(t)
	e := connect(t, r, object{"elicitation": object{"form": object{}}})
	session := e.session("agent")
	e.Call("session/set_mode", object{"sessionId": session, "modeId": "workspace"})
	answered := e.CallAsync("session/prompt", message(session, "todo +Ask | Answer\nask Which name?"))
	equal(t, "the plan", e.Await(`"plan"`).Each("params.update.entries", "status"), "[completed pending]")
	e.Answer(e.Await("elicitation/create", "Which name?"), object{"action": "accept", "content": object{"answer": "parser"}})
	answered()
	containsInOrder(t, e.transcript(), "parser")
	equal(t, "access", r.Show().Access, "workspace")

	e = connect(t, r, nil)
	e.Call("session/prompt", message(e.session("agent"), "ask Which name?"))
	containsInOrder(t, e.transcript(), "answer it in your next message: Which name?")
}

func TestSessionsAreListedAndLoaded(t *testing.T) {
	r := newRig(t)
	r.Run("handoff", "run", "--backend", "agent", "--text", "say From the shell.")
	e := connect(t, r, nil)
	opened := e.Call("session/new", object{"cwd": r.Dir, "mcpServers": []any{}})
	session := opened.Text("result.sessionId")
	equal(t, "the backends", opened.Each("result.configOptions.0.options", "value"), "[opus codex agent other spent]")
	e.CallFails("session/prompt", message(session, "/switch agent"), "nothing to switch yet")
	e.Call("session/prompt", message(session, "/switch agent say First answer."))
	e.Call("session/prompt", message(session, "/switch spent Go on"))
	e.Await("config_option_update", `"currentValue":"other"`)
	e.Call("session/set_model", object{"sessionId": session, "modelId": "agent"})
	e.In.Close()
	e.Wait()

	e = connect(t, r, nil)
	all := r.Runs()
	equal(t, "the sessions", e.Call("session/list", object{"cwd": r.Dir}).Each("result.sessions", "sessionId"), []string{session, all[0].ID})
	equal(t, "another folder's", e.Call("session/list", object{"cwd": r.Home}).At("result.sessions"), "[]")
	loaded := e.Call("session/load", object{"sessionId": session, "cwd": r.Dir, "mcpServers": []any{}})
	equal(t, "the selected backend", loaded.Text("result.configOptions.0.currentValue"), "agent")
	containsInOrder(t, e.transcript(), "say First answer.", "First answer.", "Go on", "Switched to spent", "on other: go on after spent failed (quota)", "# Handoff")
	equal(t, "runs", len(r.Runs()), len(all))
	e.Call("session/prompt", message(session, "And now?"))
	equal(t, "the session", r.Show().SessionID, all[1].SessionID)

	e.Call("session/load", object{"sessionId": all[0].ID, "cwd": r.Dir, "mcpServers": []any{}})
	e.Call("session/prompt", message(all[0].ID, "say From the editor."))
	containsInOrder(t, e.transcript(), "From the shell.", "From the editor.")
	equal(t, "the task", r.Show().Task, all[0].ID)
}

func TestBadRequestsAndFailures(t *testing.T) {
	r := newRig(t)
	e := connect(t, r, nil)
	session := e.session("agent")
	_, _ = io.WriteString(e.In, "{\"id\":\n")
	e.Await("not a JSON-RPC message")
	e.CallFails("no/such", object{}, "unknown method")
	e.CallFails("session/new", object{"cwd": "here"}, "absolute path")
	e.CallFails("session/prompt", object{"sessionId": session, "prompt": 1}, "invalid parameters")
	e.CallFails("session/prompt", object{"sessionId": session, "prompt": []object{{"type": "image"}}}, "only text and files")
	e.CallFails("session/set_config_option", object{"sessionId": session, "configId": "model", "value": "nobody"}, "unknown backend")
	e.CallFails("session/set_mode", object{"sessionId": session, "modeId": "all"}, "unknown access level")
	e.CallFails("session/prompt", message(session, "fail auth Bad key"), "agent failed (auth): Bad key")
	for _, id := range []string{"", "1", "../../config"} {
		e.CallFails("session/prompt", message(id, "say no"), "not found")
	}
	equal(t, "runs", len(r.Runs()), 1)
	if validateMessage(wire.Parse(`{"method":"session/update","params":{"sessionId":"a","update":{"sessionUpdate":"plan"}}}`)) == nil {
		t.Error("the schema check passes a plan without entries")
	}
}

func TestNoRunIsStranded(t *testing.T) {
	for name, stop := range map[string]func(e *editor, session string, answered func() wire.Message){
		"cancel": func(e *editor, session string, answered func() wire.Message) {
			e.CallFails("session/prompt", message(session, "say more"), "still at work")
			e.Send(object{"method": "session/cancel", "params": object{"sessionId": session}})
			equal(e.T, "the end", answered().Text("result.stopReason"), "cancelled")
		},
		"close": func(e *editor, session string, _ func() wire.Message) {
			e.Call("session/close", object{"sessionId": session})
		},
		"the editor leaves": func(e *editor, _ string, _ func() wire.Message) {
			e.Out.Close()
			e.In.Close()
			e.Wait()
		},
		"the server is terminated": func(e *editor, _ string, _ func() wire.Message) {
			_ = e.Cmd.Process.Signal(syscall.SIGTERM)
			e.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			e := connect(t, r, nil)
			session := e.session("agent")
			answered := e.CallAsync("session/prompt", message(session, "run true"))
			e.Await("session/request_permission")
			stop(e, session, answered)
			equal(t, "the run", r.Show().Status, store.Interrupted)
		})
	}
}
