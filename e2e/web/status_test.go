package web

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
)

// awaitSidebar waits until the sidebar begins with these headings and tasks. A task is its title, and its badge if it has one.
func awaitSidebar(p *browser.Page, rows ...string) {
	p.Until(fmt.Sprintf(`[...document.querySelectorAll(".task-list > :is(h2, a)")]
		.map((row) => row.matches("h2") ? row.textContent : [...row.querySelectorAll(".title, .badge")].map((part) => part.textContent).join(": "))
		.join("|").concat("|").startsWith(%q)`, strings.Join(rows, "|")+"|"))
}

// waitForFile is a step of a script that ends when the test writes a file.
func waitForFile(path string) string { return "run until [ -e " + path + " ]; do sleep 0.1; done" }

func TestAWaitingTaskStaysFirstHoweverOld(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--access", "ask", "--detach", "--text", "ask Which tea?")
	for i := range 31 {
		r.Run("handoff", "run", "--text", fmt.Sprint("say Cup ", i))
	}
	p := open(t, r)
	awaitSidebar(p, "Waiting for you", "ask Which tea?: Needs you", "Earlier", "say Cup 30")
	p.Until(`document.title === "(1) Needs you · New task · handoff"`)

	p.Type("Search tasks", "Cup 17")
	awaitSidebar(p, "Waiting for you", "ask Which tea?: Needs you", "Tasks", "say Cup 17")
	p.Press(strings.Repeat(kb.Backspace, len("Cup 17")) + "Which")
	p.Until(`document.querySelector(".task .snippet")?.innerText.includes("Which")`)
	p.Click("ask Which tea?")
	p.Type("Your answer", "Green")
	p.Press(kb.Enter)
	awaitSidebar(p, "Tasks", "ask Which tea?")
	p.Until(`!document.querySelector(".task .spinner") && document.title === "ask Which tea? · handoff"`)
}

func TestABackgroundTabTellsWhatNeedsThePerson(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	gate := filepath.Join(r.Home, "go")
	r.Run("handoff", "run", "--access", "ask", "--detach", "--text", "ask An old question?")
	r.Run("handoff", "run", "--detach", "--text", "Boil\n"+waitForFile(gate))
	p := open(t, r)
	awaitSidebar(p, "Waiting for you", "ask An old question?: Needs you", "In progress", "Boil")
	p.AllowNotifications()
	p.Click("Notify me")
	p.Await("you are told when")
	p.Eval(`(() => {
		window.told = [];
		window.Notification = new Proxy(Notification, {construct: (Real, args) => (told.push(new Real(...args)), told.at(-1))});
		Object.defineProperty(document, "hidden", {value: true});
		document.hasFocus = () => false;
	})()`)

	r.Write(gate, "")
	p.Until(`told.length === 1`)
	r.Run("handoff", "run", "--access", "ask", "--detach", "--text", "Pour\nask Which cup?")
	p.Until(`told.length === 2 && document.title.startsWith("(2) Needs you")`)
	if told := p.Eval(`told.map((one) => one.title + "/" + one.body)`); told != "Ended: Boil/,Needs you: Pour/Which cup?" {
		t.Errorf("the notifications are %q", told)
	}
	p.Eval(`told[1].dispatchEvent(new Event("click"))`)
	p.Until(`location.hash === "#/task/` + r.Show().Task + `"`)
}

func TestTheSidebarDoesNotWaitForGit(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--worktree", "--text", "write README.md Tea")
	r.Write("README.md", "Coffee\n")
	r.Run("git", "commit", "-qam", "Offer coffee")
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	gate, slowGit := filepath.Join(r.Home, "go"), filepath.Join(r.Bin, "git")
	r.Write(slowGit+".new", "#!/bin/sh\n"+strings.TrimPrefix(waitForFile(gate), "run ")+"\nexec "+git+` "$@"`+"\n")
	r.Run("chmod", "+x", slowGit+".new")
	r.Run("mv", slowGit+".new", slowGit)

	p := open(t, r)
	awaitSidebar(p, "Waiting for you", "write README.md Tea: Ready")
	r.Write(gate, "")
	awaitSidebar(p, "Waiting for you", "write README.md Tea: Conflict")
	p.Click("write README.md Tea")
	look(t, p, "conflict", "in README.md", "+1", "Review the changes")
}

func TestRetryAndDismiss(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	gate := filepath.Join(r.Home, "go")
	r.Config("backends:\n  agent: {type: scripted}\n  slow: {type: scripted, env: {SCRIPT: \"" + waitForFile(gate) + `\nwrite tea.txt green"}}` + "\n")
	r.Run("handoff", "run", "--backend", "slow", "--worktree", "--detach", "--text", "Brew")
	first := r.Show().Task
	r.Run("handoff", "run", "--after", first, "--detach", "--text", "Serve\nrun cp tea.txt cup.txt")
	p := open(t, r)
	p.Click("More options")
	p.Await("in project")
	if offered := p.Eval(`document.querySelectorAll(".policy .rows input").length`); offered != "2" {
		t.Errorf("a new task can wait for %s of the two tasks", offered)
	}
	p.Click("More options", "Serve")
	p.Await("Builds on "+first, "Queued after "+first)
	r.Run("handoff", "cancel", first)
	look(t, p, "blocked", "A task that it waits for has not succeeded", "Retry "+first+" first")
	r.Write(gate, "")
	p.Click("Retry " + first + " first")
	awaitSidebar(p, "Waiting for you", "Brew: Ready", "Serve: Ready")
	p.Await("Retried", "Done")

	p.Click("New task")
	p.Await("What should an agent do?")
	p.Type("Message", "fail auth No key")
	p.Click("Send")
	awaitSidebar(p, "Waiting for you", "fail auth No key: Failed")
	p.Click("Dismiss")
	awaitSidebar(p, "Waiting for you", "Brew: Ready", "Serve: Ready", "Earlier", "fail auth No key")
}

func TestRetryAllAfterACrash(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	gate := filepath.Join(r.Home, "go")
	// The step's shell is a child of the run's supervisor.
	r.Config("backends:\n  agent: {type: scripted, env: {SCRIPT: \"run [ -e " + gate + ` ] || kill -9 $PPID\nsay Brewed"}}` + "\n")
	p := open(t, r)
	p.Await("Your tasks will be listed here")
	r.Run("handoff", "run", "--detach", "--text", "Brew")
	look(t, p, "stopped", "A restart or a crash stopped 1 task")
	r.Write(gate, "")
	p.Click("Retry all")
	rig.Eventually(t, "the retry", func() bool { return len(r.Runs()) == 2 })
	awaitSidebar(p, "Earlier", "Brew")
	p.Click("Brew")
	p.Await("Retried", "Brewed")
}
