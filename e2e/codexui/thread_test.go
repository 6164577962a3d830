package codexui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
)

func TestAThreadOfCodexsIsSwitchedAndComesBack(t *testing.T) {
	r := newRig(t, model.On("# Handoff", model.Reply{Say: "Back again."}), model.On("parser", model.Reply{Say: "Codex began."}))
	c := connect(t, r)
	thread := c.thread(nil, "never")
	c.say(thread, "Fix the parser")
	c.Call("thread/name/set", object{"threadId": thread, "name": "The parser"})
	c.Refused("turn/start", message(thread, "@switch nobody"), `unknown backend "nobody"`)
	c.Refused("turn/start", message(thread, "@switch"), "@switch BACKEND [mode] [note]")
	c.say(thread, "Still the parser")
	equal(t, "runs", len(r.Runs()), 0)

	c.say(thread, "/Switch other review Mind the tabs")
	c.Await("item/completed", "is now handoff task "+r.Show().Task, "other to review")
	holds(t, c.Await("item/completed", "agentMessage", "# Handoff").Line, "Fix the parser")
	holds(t, r.Read(r.Show().PromptPath), "Mind the tabs")
	c.Await("thread/settings/updated", "handoff/other")

	// A pick starts nothing. One of Codex's own models goes back to its session.
	c.Call("thread/settings/update", object{"threadId": thread, "model": "gpt-5.5"})
	equal(t, "runs", len(r.Runs()), 1)
	c.say(thread, "Finish it")
	holds(t, r.Model.Last().Text, "Codex began.", "# Handoff", "Finish it")
	all := r.Runs()
	equal(t, "the review", []any{all[0].Backend, all[0].Access}, "[other read-only]")
	equal(t, "the return", []any{all[1].Backend, all[1].Access, all[1].Task, all[1].SessionID}, []any{"codex", "workspace", all[0].Task, thread})
	c.say(thread, "@switch other")
	c.leave()

	asked := len(r.Model.Requests())
	c = connect(t, r)
	listed := c.Call("thread/list", object{})
	equal(t, "the threads", listed.Each("result.data", "name"), "[The parser]")
	story := []string{"Fix the parser", "Codex began.", "Still the parser", "Mind the tabs", "is now handoff task", "Finish it", "Switched to codex", "Back again.", "@switch other"}
	read := c.Call("thread/read", object{"threadId": thread, "includeTurns": true})
	holds(t, read.Line, story...)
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
	holds(t, strings.Join(back("thread/items/list", "item", resumed.At("result.itemsBackwardsCursor")), "\n"), story...)
	equal(t, "requests of the model", len(r.Model.Requests()), asked)
	equal(t, "runs", len(r.Runs()), 3)

	c.say(thread, "And then?")
	equal(t, "the session", r.Show().SessionID, all[0].SessionID)
}

func TestThreadsAreListedAmongCodexs(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	var newestFirst []string
	for _, name := range []any{"handoff/agent", nil, "handoff/codex", nil} {
		thread := c.thread(name, "never")
		c.say(thread, "say number "+thread)
		newestFirst = slices.Insert(newestFirst, 0, thread)
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // the list knows no finer times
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
	holds(t, c.Call("thread/loaded/list", object{}).Line, ours)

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
