package codexui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
)

func TestANativeThreadIsSwitchedAndComesBack(t *testing.T) {
	r := newRig(t, model.On("# Handoff", model.Reply{Say: "Back again."}), model.On("parser", model.Reply{Say: "Codex began."}))
	c := connect(t, r)
	thread := c.startThread(nil, "never")
	c.runTurn(thread, "Fix the parser")
	c.Call("thread/name/set", object{"threadId": thread, "name": "The parser"})
	c.CallFails("turn/start", message(thread, "@switch nobody"), `unknown backend "nobody"`)
	c.CallFails("turn/start", message(thread, "@switch"), "@switch BACKEND [mode] [note]")
	c.runTurn(thread, "Still the parser")
	equal(t, "runs", len(r.Runs()), 0)

	c.runTurn(thread, "/Switch other review Mind the tabs")
	c.Await("item/completed", "is now handoff task "+r.Show().Task, "other to review")
	containsInOrder(t, c.Await("item/completed", "agentMessage", "# Handoff").Line, "Fix the parser")
	containsInOrder(t, r.Read(r.Show().PromptPath), "Mind the tabs")
	c.Await("thread/settings/updated", "handoff/other")

	// Choosing a model starts no run. Choosing one of Codex's own models returns the task
	// to its Codex session.
	c.Call("thread/settings/update", object{"threadId": thread, "model": "gpt-5.5"})
	equal(t, "runs", len(r.Runs()), 1)
	c.runTurn(thread, "Finish it")
	containsInOrder(t, r.Model.Last().Text, "Codex began.", "# Handoff", "Finish it")
	all := r.Runs()
	equal(t, "the review", []any{all[0].Backend, all[0].Access}, "[other read-only]")
	equal(t, "the return", []any{all[1].Backend, all[1].Access, all[1].Task, all[1].SessionID}, []any{"codex", "workspace", all[0].Task, thread})
	c.runTurn(thread, "@switch other")
	c.disconnect()

	asked := len(r.Model.Requests())
	c = connect(t, r)
	listed := c.Call("thread/list", object{})
	equal(t, "the threads", listed.Each("result.data", "name"), "[The parser]")
	story := []string{"Fix the parser", "Codex began.", "Still the parser", "Mind the tabs", "is now handoff task", "Finish it", "Switched to codex", "Back again.", "@switch other"}
	read := c.Call("thread/read", object{"threadId": thread, "includeTurns": true})
	containsInOrder(t, read.Line, story...)
	turns := read.Each("result.thread.turns", "id")
	equal(t, "turns", len(turns), 5)

	resumed := c.Call("thread/resume", object{"threadId": thread, "excludeTurns": true})
	equal(t, "the model", resumed.Text("result.model"), "handoff/other")
	back := func(method, path string, cursor any) (values []string) {
		for cursor != nil {
			page := c.Call(method, object{"threadId": thread, "cursor": cursor, "limit": 2, "sortDirection": "desc"})
			values, cursor = append(values, page.Each("result.data", path)...), page.At("result.nextCursor")
		}
		slices.Reverse(values)
		return values
	}
	equal(t, "the pages of turns", back("thread/turns/list", "id", resumed.At("result.turnsBackwardsCursor")), turns)
	containsInOrder(t, strings.Join(back("thread/items/list", "item", resumed.At("result.itemsBackwardsCursor")), "\n"), story...)
	equal(t, "requests of the model", len(r.Model.Requests()), asked)
	equal(t, "runs", len(r.Runs()), 3)

	c.runTurn(thread, "And then?")
	equal(t, "the session", r.Show().SessionID, all[0].SessionID)
}

func TestThreadsAreListedAmongCodexs(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	var newestFirst []string
	for _, name := range []any{"handoff/agent", nil, "handoff/codex", nil} {
		thread := c.startThread(name, "never")
		c.runTurn(thread, "say number "+thread)
		newestFirst = slices.Insert(newestFirst, 0, thread)
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // the list's timestamps are whole seconds
	}
	list := func(params object) (ids []string) {
		for params["limit"] = 1; ; {
			page := c.Call("thread/list", params)
			ids, params["cursor"] = append(ids, page.Each("result.data", "id")...), page.At("result.nextCursor")
			if params["cursor"] == nil {
				return ids
			}
		}
	}
	ours := newestFirst[3]
	equal(t, "all", list(object{}), newestFirst)
	equal(t, "a search", list(object{"searchTerm": "NUMBER " + ours}), []string{ours})
	equal(t, "another folder", list(object{"cwd": r.Home}), "[]")
	containsInOrder(t, c.Call("thread/loaded/list", object{}).Line, ours)

	c.Call("thread/archive", object{"threadId": ours})
	equal(t, "the rest", list(object{}), newestFirst[:3])
	equal(t, "the archive", list(object{"archived": true}), []string{ours})
	c.Call("thread/unarchive", object{"threadId": ours})
	equal(t, "all again", list(object{}), newestFirst)
	c.Call("thread/delete", object{"threadId": ours})
	equal(t, "what is left", list(object{}), newestFirst[:3])
	equal(t, "runs", len(r.Runs()), 2)

	r.Run("handoff", "prune", "--older-than", "0s")
	if slices.Contains(list(object{}), newestFirst[1]) {
		t.Error("the thread of a pruned task is listed")
	}
}
