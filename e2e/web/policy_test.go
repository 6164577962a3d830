package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

func TestANewTaskWithEveryOptionByKeyboard(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Config(`backends:
  agent: {type: scripted, env: {SCRIPT: limit 1h}}
  brewer: {type: scripted, env: {SCRIPT: write tea.txt green}}
  spare: {type: scripted, env: {SCRIPT: "write cup.txt empty\n---\nrun cp tea.txt cup.txt\nsay Poured."}}
  judge: {type: scripted, env: {SCRIPT: "say VERDICT: approve"}}
`)
	r.Run("handoff", "run", "--backend", "brewer", "--worktree", "--text", "Brew")
	first := r.Show().Task
	p := open(t, r)
	p.Await("Brew", "Ready", "More options")
	if strings.Contains(p.Text(), "Reviewer") {
		t.Error("the other options crowd the plain case")
	}
	p.Press("Serve")
	p.TabTo("More options")
	p.Press(kb.Enter + kb.Tab + "grep -q green cup.txt" + kb.Tab + "j" + kb.Tab + "2" + kb.Tab + "s" + kb.Tab + " ")
	p.TabTo("Brew")
	p.Press(" ")
	look(t, p, "options", "review by judge", "2 attempts", "falls back to spare", "after 1 task", "lands")

	// The draft keeps them, and shows them while they are folded.
	p.Reload()
	p.Await("review by judge", "2 attempts", "falls back to spare", "after 1 task", "lands")
	p.Press(kb.Enter)
	p.Await("Landed ")
	look(t, p, "policy", "check passed", "approved", "Review: Serve")
	expectOnceInOrder(t, transcript(p), "Builds on "+first, "The check failed", "Another attempt", "Poured.", "check passed", "VERDICT: approve", "Landed ")
	if got := r.Run("git", "show", "main:cup.txt"); got != "green\n" {
		t.Errorf("main has %q", got)
	}
	awaitSidebar(p, "Earlier", "Serve", "Brew")

	p.Press(kb.Escape + "n")
	p.Await("What should an agent do?")
	if chosen := p.Eval(`document.querySelector(".policy summary").innerText.trim()`); chosen != "More options" {
		t.Errorf("the next task has %q", chosen)
	}
}

func TestCompareRivalsAndLandOne(t *testing.T) {
	t.Parallel()
	r := rig.New(t, model.Rules(model.On("Price the tea",
		model.Reply{Write: &model.File{Path: "price.txt", Content: "three\n"}}, model.Reply{Say: "It is **three**."}))).WithAgents()
	r.Config(r.Read(config(r)) + "  guess:\n    type: scripted\n    env: {SCRIPT: write price.txt four}\n")
	p := open(t, r)
	p.Click("Model", "haiku", "More options", "codex", "guess", "Land it when it passes")
	p.Type("Check", "grep -q three price.txt")
	p.Type("Message", "Price the tea")
	p.Click("Send")
	p.Await("“Land it when it passes” would land every backend's work")
	p.Click("Land it when it passes", "Send")
	const columns = `[...document.querySelectorAll(".rival")].map((one) => one.ariaLabel + ": " + [...one.querySelectorAll("dd")].slice(0, 4).map((dd) => dd.innerText).join(" ")).join()`
	p.Until(columns + ` === "opus: Done passed - +1,codex: Done passed - +1,guess: Failed failed - +1"`)
	look(t, p, "compare", "Compare: Price the tea", "It is three.", "+three", "+four")
	if tops := p.Eval(`new Set([...document.querySelectorAll(".rival")].map((one) => one.offsetTop)).size`); tops != "1" {
		t.Errorf("the rivals are in %s rows", tops)
	}

	p.Click("Land") // the last, whose check fails
	p.Until(`document.querySelector(".rival:last-child .problem").innerText.includes("Resolve and land")`)
	p.Click("Discard", "Discard")
	p.Await("Discarded")
	p.Click("Land")
	p.Await("Landed on main.")
	if got := r.Run("git", "show", "main:price.txt"); got != "three\n" {
		t.Errorf("main has %q", got)
	}
	runs := r.Runs()
	codex := runs[slices.IndexFunc(runs, func(run store.Run) bool { return run.Backend == "codex" })]
	p.Click("Open the conversation of " + codex.ID)
	p.Await("One of 3 backends", "Landed 1 commit on main", "Compare")
}

func TestAProvidersErrorIsOneLineWithANextStep(t *testing.T) {
	t.Parallel()
	for status, words := range map[int][]string{
		http.StatusUnauthorized: {"The key or login was refused", "login in “Settings”"},
		529:                     {"The provider is overloaded", "go on now with “Switch”"},
	} {
		t.Run(words[0], func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, func(model.Request) model.Reply { return model.Reply{Status: status} }).WithAgents()
			r.Env["CLAUDE_CODE_MAX_RETRIES"] = "0"
			p := open(t, r)
			p.Type("Message", "Count the cups")
			p.Click("Send")
			p.Await(words...)
			if shown := transcript(p); strings.Contains(shown, "{") || strings.Contains(shown, "handoff ") {
				t.Errorf("the conversation is:\n%s", shown)
			}
			r.Model.SetScript(func(model.Request) model.Reply { return model.Reply{Say: "Four cups."} })
			p.Click("Retry")
			p.Await("Retried", "Four cups.")
		})
	}
}
