package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/browser"
	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/store"
)

func TestDispatchApproveAndSwitchThereAndBack(t *testing.T) {
	t.Parallel()
	question := map[string]any{"question": "Which currency?", "header": "Currency", "multiSelect": false,
		"options": []map[string]any{{"label": "Euro", "description": "EUR"}, {"label": "Pound", "description": "GBP"}}}
	several := map[string]any{"question": "Which drinks?", "header": "Drinks", "multiSelect": true,
		"options": []map[string]any{{"label": "Tea", "description": "From leaves"}, {"label": "Milk", "description": "From cows"}, {"label": "Coffee", "description": "From beans"}}}
	r := rig.New(t, model.Rules(
		model.On("taking your task back", model.Reply{Tool: "AskUserQuestion", Input: map[string]any{"questions": []any{question, several}}}, model.Reply{Say: "Back again."}),
		model.On("# Handoff", model.Reply{Think: "It needs a price.", Write: &model.File{Path: "price.txt", Content: "three\n"}}, model.Reply{Say: "I wrote the price."}),
		model.On("Stock the shop", model.Reply{Shell: "touch stock.txt; exit $((3+4))"}, model.Reply{Shell: "rm README.md"}, model.Reply{Say: "The stock is half there."}),
	)).WithAgents()
	p := open(t, r)

	p.Click("Access", "ask", "Model", "haiku")
	p.Type("Message", "Stock the shop")
	p.Press(kb.Enter)
	p.Await("opus wants to run a command", "No switch yet", "is still waiting")
	if p.Eval(`[...document.querySelectorAll("button")].find((b) => b.innerText === "Switch").disabled`) != "true" {
		t.Error("a task can be switched while its turn runs")
	}
	p.Click("Approve")
	p.Until(`document.querySelector(".request")?.innerText.includes("rm README.md")`)
	p.Type("If you deny it", "Leave the README")
	p.Click("Deny")
	p.Await("exit 7", "Denied", "The stock is half there.", "1 file changed")
	first := r.Show()
	if first.Access != access.Ask || first.Model != "haiku" || r.Read("README.md") == "" || !strings.Contains(r.Model.Last().Text, "Leave the README") {
		t.Errorf("the first run is %+v", first)
	}

	p.Click("Switch", "Access", "workspace", "Preview only: Latest answer")
	p.Until(`document.querySelector(".preview pre").innerText.trim().endsWith("The stock is half there.")`)
	p.Click("Preview only: Latest answer", "Latest answer")
	p.Type("Note", "Mind the price")
	p.Await("Withheld by the person: latest-answer", "Mind the price")
	previewed := p.Eval(`document.querySelector(".preview pre").textContent`)
	p.Click("Switch to codex")
	p.Await("I wrote the price.", "+three", "Reasoning")
	if sent := r.Model.Last().Prompt; strings.TrimSpace(sent) != strings.TrimSpace(previewed) || strings.Contains(sent, "half there") {
		t.Errorf("Codex was sent:\n%s\nThe preview was:\n%s", sent, previewed)
	}

	p.Click("Switch", "Access", "workspace", "Switch to opus")
	p.Await("Which currency?", "GBP")
	p.Click("Pound")
	p.Await("Which drinks?", "From beans")
	p.Click("Tea", "Coffee")
	look(t, p, "question", "Choose any")
	p.Click("Answer")
	p.Await("Back again.")
	r.Run("handoff", "wait", r.Show().ID)
	if back := r.Show(); back.SessionID != first.SessionID || back.Takeover != store.Active || !strings.Contains(r.Model.Last().Results[0], "Pound") || !strings.Contains(r.Model.Last().Results[0], "Tea, Coffee") {
		t.Errorf("the task came back as %+v, with the results %q", back, r.Model.Last().Results)
	}

	p.Type("Message", "/comp")
	p.Await("Summarise the conversation")
	p.Press(kb.Tab + kb.Enter)
	p.Await("The session was compacted")
	r.Run("handoff", "wait", r.Show().ID)

	// Opening the task again shows all of it without starting an agent. There is no agent
	// left that could start.
	for _, agent := range []string{"claude", "codex"} {
		if err := os.Remove(filepath.Join(r.Bin, agent)); err != nil {
			t.Fatal(err)
		}
		r.Write(filepath.Join(r.Bin, agent), "#!/bin/sh\ntouch "+r.Path("started")+"\n")
		r.Run("chmod", "+x", filepath.Join(r.Bin, agent))
	}
	p.Reload()
	p.Await("The session was compacted")
	expectOnceInOrder(t, transcript(p), "Stock the shop", "exit 7", "not run", "The stock is half there.", "Mind the price", "I wrote the price.", "Back again.", "/compact")
	if markers := strings.Join(strings.Fields(p.Eval(`[...document.querySelectorAll(".marker")].map((m) => m.innerText)`)), " "); markers != "opus to codex ended,codex to opus active" {
		t.Errorf("the markers are %q", markers)
	}
	p.Click("Open the checkpoint")
	p.Await("The agent has answered", r.Show("3").Checkpoint, "I wrote the price.")
	if _, err := os.Stat(r.Path("started")); err == nil {
		t.Error("opening an old task started an agent")
	}
}

func TestReloadAndCloseInTheMiddleOfARun(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(model.On("Wait for it",
		model.Reply{Say: "Waiting for the file.", Shell: "until [ -e go ]; do sleep 0.1; done", Input: map[string]any{"yield_time_ms": 300_000}},
		model.Reply{Say: "There it is."}))).WithAgents()
	stopRunsAtEnd(t, r)
	p, server := browser.New(t, r), browser.Serve(t, r)
	p.Open(server.Link)
	p.Click("Backend", "codex")
	p.Type("Message", "Wait for it")
	p.Click("Send")
	p.Await("sleep 0.1", "Working")
	id := r.Show().ID

	p.Type("Message", "Half a thought")
	p.Reload()
	p.Await("sleep 0.1", "Working")
	if draft := p.Eval(`document.querySelector("textarea").value`); draft != "Half a thought" {
		t.Errorf("after a reload, the draft is %q", draft)
	}

	server.Stop()
	p.Await("handoff web does not answer")
	p.Open(browser.Serve(t, r).Link + "#/task/" + id)
	p.Await("sleep 0.1", "Working")
	r.Write("go", "")
	p.Await("There it is.", "Done")
	expectOnceInOrder(t, transcript(p), "Wait for it", "Waiting for the file.", "sleep 0.1", "exit 0", "There it is.")
}

func TestAHostileAnswerStaysText(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int32
	bait := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer bait.Close()
	markup := `<img src="` + bait.URL + `" onerror="window.struck=1"><script>window.struck=1</script>`
	answer := markup + "\n\n![logo](" + bait.URL + ") [press](javascript:window.struck=1) <iframe src=\"" + bait.URL + "\"></iframe> \x1b[31m\u202e **The end.**"
	r := rig.New(t, model.Rules(model.On("Read this", model.Reply{Think: markup, Shell: "echo '" + markup + "' > '<b>.txt'; cat '<b>.txt'; exit 1"}, model.Reply{Say: answer}))).WithAgents()
	p := open(t, r)
	inert := func(words ...string) {
		t.Helper()
		p.Await(words...)
		live := p.Eval(`[...document.querySelectorAll("body :is(img:not(.brand img), script, iframe, b, [onerror], a[href^=javascript i])")].map((e) => e.outerHTML)`)
		if struck := p.Eval("window.struck"); live != "" || struck != "undefined" || fetched.Load() > 0 {
			t.Errorf("the page has the elements %q, struck is %s, and the bait was fetched %d times", live, struck, fetched.Load())
		}
	}
	p.Type("Message", "<b>Read this</b>")
	p.Click("Send")
	inert("<b>Read this</b>", markup, "javascript:window.struck=1", "<iframe", `\x1b[31m\u202e`, "Done")
	if bold := p.Eval(`document.querySelector(".message strong").innerText`); bold != "The end." {
		t.Errorf("the answer's own Markdown is lost: %q", bold)
	}
	p.Click("Changes")
	inert("<b>.txt", markup)
	p.Click("Close", "Switch")
	inert(markup)
}

func TestSwitchFromAnOutsideSession(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(model.On("# Handoff", model.Reply{Say: "It holds."}), model.On("gift cards", model.Reply{Say: "They expire."}))).WithAgents()
	r.Run("claude", "-p", "Explain the gift cards")
	p := open(t, r)
	p.Click("Sessions", "All folders")
	p.Type("Search sessions", "gift")
	p.Click("Explain the gift cards")
	p.Await("They expire.")
	p.Eval("history.back()")
	p.Until(`document.querySelector("main [type=search]")?.value === "gift" && document.querySelector("main [aria-pressed=true]").innerText === "All folders"`)
	p.Click("Explain the gift cards")
	p.Await("They expire.")
	p.Click("Switch", "Review")
	p.Await("Becomes a new task", "Review the work", "\nread-only")
	p.Click("Switch to codex")
	p.Await("It holds.", "Done")
	if run := r.Show(); run.Backend != "codex" || run.Access != access.ReadOnly {
		t.Errorf("the review is %+v", run)
	}
	p.Click("Sessions")
	p.Await("Already a task")
}
