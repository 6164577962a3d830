package codexui

import (
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/internal/store"
)

func TestATurnOnClaudeCodeIsDrawnNatively(t *testing.T) {
	question := object{"questions": []object{{"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []object{{"label": "Red", "description": "r"}, {"label": "Blue", "description": "b"}}}}}
	r := newRig(t)
	r.Model.SetScript(model.Rules(model.On("Work",
		model.Reply{Think: "Let me see.", Say: "First a file.", Write: &model.File{Path: r.Path("note.txt"), Content: "one\ntwo\n"}},
		model.Reply{Shell: "echo output; exit 3"},
		model.Reply{Tool: "AskUserQuestion", Input: question},
		model.Reply{Say: "All is done.", Usage: model.Usage{Input: 7000, Output: 70}})))
	c := connect(t, r)
	thread := c.startThread("handoff/opus", "never")
	turn := c.startTurn(thread, "Work")
	asked := c.Await("item/tool/requestUserInput", "Which colour?", "Blue")
	c.Answer(asked, object{"answers": object{asked.Text("params.questions.0.id"): object{"answers": []string{"Blue"}}}})
	c.awaitTurn(turn, "completed")
	containsInOrder(t, r.Model.Last().Results[2], "Blue")

	streamed := map[string]string{}
	for _, m := range c.Messages() {
		streamed[m.Text("method")] += m.Text("params.delta")
	}
	equal(t, "the answer", streamed["item/agentMessage/delta"], "First a file.All is done.")
	equal(t, "the reasoning", streamed["item/reasoning/summaryTextDelta"], "Let me see.")
	edit := c.Await("item/started", "fileChange")
	equal(t, "the edit", edit.At("params.item.changes.0"), object{"path": r.Path("note.txt"), "kind": object{"type": "add"}, "diff": "one\ntwo\n"})
	c.Await("item/completed", "commandExecution", `"exitCode":3`, `"status":"failed"`, "output")
	c.Await("thread/tokenUsage/updated", `"outputTokens":100`)

	c.Call("thread/compact/start", object{"threadId": thread})
	c.awaitTurn(c.Await("item/completed", "contextCompaction").Text("params.turnId"), "completed")
	c.runTurn(thread, "Go on")
	if sent := r.Model.Last().Text; !strings.Contains(sent, "The conversation so far.") || strings.Contains(sent, "working unattended") {
		t.Error("want a turn that starts from the summary, and knows that a person is there")
	}
	for _, run := range r.Runs() {
		equal(t, run.ID, []any{run.Backend, run.Status, run.Access}, "[opus success workspace]")
	}
}

func TestRequestsUseCodexsDialogs(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "on-request")
	turn := c.startTurn(thread, "todo +Write | Run\nwrite a.txt text\nrun touch denied\nrun touch elsewhere\nrun touch failed\nrun touch stopped\nrun touch after")
	equal(t, "the plan", c.Await("turn/plan/updated").Each("params.plan", "status"), "[completed pending]")
	c.Answer(c.Await("item/fileChange/requestApproval", "a.txt"), object{"decision": "accept"})
	c.Answer(c.Await("requestApproval", "denied"), object{"decision": "decline"})
	open := c.Await("requestApproval", "elsewhere")
	r.Run("handoff", "approve", "1")
	c.Await("serverRequest/resolved", `"`+open.Text("id")+`"`)
	c.Send(object{"id": c.Await("requestApproval", "failed").At("id"), "error": object{"code": -1, "message": "no dialog"}})
	c.Answer(c.Await("requestApproval", "stopped"), object{"decision": "cancel"})
	c.awaitTurn(turn, "interrupted")
	equal(t, "the files", r.Show().ChangedFiles, "[a.txt elsewhere]")
	c.Await("item/started", "fileChange", `"diff":"text\n"`)
}

func TestAToolIsApprovedInAForm(t *testing.T) {
	r := newRig(t)
	r.Model.SetScript(model.Rules(model.On("Look", model.Reply{Tool: "Read", Input: object{"file_path": r.Home + "/.gitconfig"}}, model.Reply{Say: "Seen."})))
	c := connect(t, r)
	turn := c.startTurn(c.startThread("handoff/opus", "on-request"), "Look")
	c.Answer(c.Await("mcpServer/elicitation/request", ".gitconfig"), object{"action": "accept"})
	c.awaitTurn(turn, "completed")
	c.Await("item/completed", "mcpToolCall", "test@example.invalid")
}

func TestTheSandboxSetsTheAccess(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "never")
	for _, step := range []struct {
		change object
		want   string
	}{
		{object{}, "workspace"},
		{object{"approvalPolicy": "on-request"}, "ask"},
		{object{"approvalsReviewer": "auto_review"}, "workspace"},
		{object{"permissions": ":read-only"}, "read-only"},
		{object{"sandboxPolicy": object{"type": "dangerFullAccess"}}, "full"},
		{object{"permissions": "my-own"}, "read-only"},
		{object{"permissions": ":danger-full-access", "collaborationMode": object{"mode": "plan", "settings": object{"model": "handoff/agent"}}}, "read-only"},
	} {
		step.change["threadId"] = thread
		c.Call("thread/settings/update", step.change)
		c.runTurn(thread, "say ok")
		equal(t, "access", r.Show().Access, step.want)
	}
	c.runTurn(thread, "write no.txt text")
	c.Await("item/completed", "Access read-only refused this edit: no.txt")
}

func TestReviewIsASwitch(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/other", "never")
	for _, branch := range []string{"first", "second"} { // before and after the thread becomes a task
		started := c.Call("review/start", object{"threadId": thread, "target": object{"type": "baseBranch", "branch": branch}})
		c.awaitTurn(started.Text("result.turn.id"), "completed")
		equal(t, "access", r.Show().Access, "read-only")
		containsInOrder(t, r.Read(r.Show().PromptPath), "since branch `"+branch)
	}
}

func TestInterruptAndFailure(t *testing.T) {
	r := newRig(t)
	c := connect(t, r)
	thread := c.startThread("handoff/agent", "never")
	turn := c.startTurn(thread, "run sleep 600")
	c.Await("item/started", "commandExecution")
	steer := message(thread, "more")
	steer["expectedTurnId"] = turn
	containsInOrder(t, c.CallAsync("turn/steer", steer)().Line, "activeTurnNotSteerable")
	c.Call("turn/interrupt", object{"threadId": thread, "turnId": turn})
	c.awaitTurn(turn, "interrupted")
	c.Await("item/completed", "commandExecution")
	equal(t, "the run", r.Show().Status, store.Interrupted)

	end := c.awaitTurn(c.startTurn(thread, "fail auth Bad key \x1b[2J"), "failed")
	containsInOrder(t, end.Text("params.turn.error.message"), "agent failed (auth)", `Bad key \x1b[2J`, "handoff show")
	c.CallFails("thread/compact/start", object{"threadId": thread}, "cannot be told to compact")
	c.CallFails("thread/fork", object{"threadId": thread}, "has no thread/fork")

	// After a failover, the model picker shows the new backend.
	c.runTurn(thread, "@switch spent")
	c.Await("thread/settings/updated", "handoff/other")
	c.Await("item/completed", "go on after spent failed (quota)")
}
