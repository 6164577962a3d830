package editors

import "testing"

func TestASideTaskIsATurnOfTheSession(t *testing.T) {
	r := newRig(t)
	e := connect(t, r, nil)
	session := e.session("agent")
	e.Call("session/prompt", message(session, "say First answer."))
	e.CallFails("session/prompt", message(session, "@other"), "nothing to do")
	e.Call("session/prompt", message(session, "@other Is it right?"))
	e.Call("session/prompt", message(session, "say Last answer."))
	all := r.Runs()
	first, side, last := all[0], all[1], all[2]
	equal(t, "the side task", []any{side.Backend, side.Task, side.Beside}, []any{"other", side.ID, first.ID})
	equal(t, "the follow-up", []any{last.Backend, last.Task, last.SessionID}, []any{"agent", first.Task, first.SessionID})
	containsInOrder(t, e.transcript(), "First answer.", "Side task "+side.ID, "# Handoff", "Last answer.")
	for _, m := range e.Messages() {
		if title := m.Text("params.update.title"); title != "" {
			equal(t, "the session's title", title, "say First answer.")
		}
	}
	e.In.Close()
	e.Wait()

	e = connect(t, r, nil)
	loaded := e.Call("session/load", object{"sessionId": session, "cwd": r.Dir, "mcpServers": []any{}})
	equal(t, "the backend", loaded.Text("result.configOptions.0.currentValue"), "agent")
	containsInOrder(t, e.transcript(), "First answer.", "@other Is it right?", "Side task "+side.ID, "# Handoff", "Last answer.")
}
