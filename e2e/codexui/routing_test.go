package codexui

import (
	"testing"

	"handoff/e2e/model"
)

func TestASideTaskIsATurnOfTheThread(t *testing.T) {
	r := newRig(t, model.On("Is it right?", model.Reply{Say: "It is right."}))
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "never")
	c.runTurn(thread, "say First answer.")
	c.runTurn(thread, "@codex Is it right?")
	c.Await("item/completed", "agentMessage", "It is right.")
	c.runTurn(thread, "say Last answer.")
	all := r.Runs()
	first, side, last := all[0], all[1], all[2]
	equal(t, "the side task", []any{side.Backend, side.Task, side.Beside}, []any{"codex", side.ID, first.ID})
	equal(t, "the follow-up", []any{last.Backend, last.Task, last.SessionID}, []any{"agent", first.Task, first.SessionID})
	c.disconnect()

	c = connect(t, r)
	equal(t, "the threads", c.Call("thread/list", object{}).Each("result.data", "id"), []string{thread})
	resumed := c.Call("thread/resume", object{"threadId": thread})
	equal(t, "the model", resumed.Text("result.model"), "handoff/agent")
	containsInOrder(t, resumed.Line, "First answer.", "@codex Is it right?", "Side task "+side.ID, "It is right.", "Last answer.")
}

func TestASideTaskFromAThreadThatCodexStarted(t *testing.T) {
	r := newRig(t, model.On("Finish it", model.Reply{Say: "Finished."}), model.On("parser", model.Reply{Say: "Codex began."}))
	c := connect(t, r)
	thread := c.startThread(nil, "never")
	c.runTurn(thread, "Fix the parser")
	c.runTurn(thread, "@other Is it right?")
	side := r.Show()
	containsInOrder(t, r.Read(side.PromptPath), "Fix the parser")
	c.disconnect()

	c = connect(t, r)
	other := c.startThread(nil, "never")
	c.runTurn(other, "Another parser")
	equal(t, "threads", len(c.Call("thread/list", object{}).Each("result.data", "id")), 2)
	story := []string{"Codex began.", "@other Is it right?", "Side task " + side.ID}
	containsInOrder(t, c.Call("thread/resume", object{"threadId": thread}).Line, story...)
	c.runTurn(thread, "Finish it")
	last := r.Show()
	equal(t, "the next turn", []any{last.Backend, last.Task, last.SessionID}, []any{"codex", last.ID, thread})
	containsInOrder(t, c.Call("thread/read", object{"threadId": thread, "includeTurns": true}).Line, append(story, "Finished.")...)
}
