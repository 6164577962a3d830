package web

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/internal/plumbing/home"
	"handoff/internal/store"
)

// These tests are of the page alone, and so use the scripted agent.

func TestComposer(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	p := open(t, r)
	p.Await("Your tasks will be listed here.")

	// A refused message stays as it was typed.
	p.Type("Message", "echo")
	p.Click("Folder")
	p.Press(kb.End + "/gone")
	p.Click("Attach a chat")
	p.Type("The chat", "User: Is tea dear?\nAssistant: It costs three.")
	p.Await("The agent gets 2 messages")
	p.Click("Attach", "Send")
	p.Await("no such folder", "Choose one in “Folder”", "Pasted chat · 2 messages")
	if runs := strings.TrimSpace(r.Run("handoff", "list", "--json")); runs != "[]" {
		t.Fatalf("something was sent: %s", runs)
	}
	p.Click("Folder")
	p.Press(kb.End + strings.Repeat(kb.Backspace, len("/gone")))
	p.Click("Send")
	p.Await("It costs three.", "Done")
	p.Click("Attached chat")
	p.Until(`document.querySelector(".bubble").innerText.includes("user: Is tea dear?")`)
	first := r.Show()

	p.Type("Message", "@h")
	p.Press(kb.Enter + "ask Which tea?" + kb.Enter)
	p.Type("Your answer", "Green")
	p.Press(kb.Enter)
	p.Until(`document.querySelector(".delegated .prose")?.innerText === "Green"`)
	if side := r.Show(); side.Backend != "helper" || side.Task == first.Task || side.Beside != first.ID || side.Checkpoint == "" {
		t.Errorf("the side task is %+v", side)
	}

	// Stop ends what is queued too.
	p.Type("Message", "todo +Boil | Pour\nrun sleep 600")
	p.Click("Send")
	p.Await("Pour", "Working")
	p.Type("Message", "write late.txt no")
	p.Click("Queue")
	p.Await("Queued")
	p.Click("Stop")
	p.Until(`document.querySelectorAll(".ending.interrupted").length === 2`)
	if last := r.Show(); last.Status != store.Interrupted || r.Read("late.txt") != "" {
		t.Errorf("the queued run is %+v", last)
	}
	expectOnceInOrder(t, transcript(p), "Stopped", "write late.txt no", "Not sent")
	look(t, p, "unsent", "Send again")
	p.Click("Send again")
	p.Until(`document.querySelectorAll(".ending.success").length === 2`)
	if r.Read("late.txt") != "no\n" || strings.Contains(transcript(p), "Send again") {
		t.Errorf("after sending it again, the conversation is:\n%s", transcript(p))
	}

	// If another backend is selected, sending the message switches the task.
	p.Type("Message", "Now you")
	p.Click("Backend", "locked", "Switch…", "Switch to locked")
	p.Await("Now you", "The key or login was refused", "The key is wrong", "login in “Settings”, then go on with “Retry”")
	if draft := p.Eval(`document.querySelector("textarea").value`); draft != "" || r.Show().Task != first.Task {
		t.Errorf("the draft is %q after the switch %+v", draft, r.Show())
	}
}

func TestStreamingAndEarlierPages(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--text", "chatter 150")
	r.Run("handoff", "resume", r.Show().ID, "--detach", "--text", "run sleep 600")
	id := r.Show().ID
	p := open(t, r)
	p.Click("chatter 150")
	p.Await("message 150 of", "Working")
	p.Until(`document.querySelector(".unfinished")`)

	events, err := os.OpenFile(home.Dir(filepath.Dir(config(r))).Events(id), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	say := func(text string, partial bool, shown string) {
		t.Helper()
		if err := json.NewEncoder(events).Encode(map[string]any{"kind": "message", "text": text, "partial": partial}); err != nil {
			t.Fatal(err)
		}
		p.Await(shown)
	}
	const fromEnd = `((s) => s.scrollHeight - s.scrollTop - s.clientHeight)(document.querySelector(".scroller"))`
	say("Tea ", true, "Tea")
	say("is **hot", true, "Tea is **hot")
	say("Tea is **hot**.", false, "Tea is hot.")
	p.Until(fromEnd + " < 2")

	// A tool call that becomes an edit is replaced by it.
	fmt.Fprintln(events, `{"kind": "tool_call", "partial": true, "id": "w", "tool": "write", "text": "cup.txt"}`)
	say("Pouring.", false, "Pouring.")
	fmt.Fprintln(events, `{"kind": "edit", "id": "w", "path": "cup.txt", "outcome": "ok"}`)
	p.Until(`document.querySelector(".event.edit")`)

	p.Until(`(document.querySelector(".scroller").scrollTop = 0, document.querySelector(".earlier").hidden)`)
	say("Unseen.", false, "Unseen.")
	if p.Eval(fromEnd+" > 1000") != "true" {
		t.Error("new output took a reader who had scrolled to the end")
	}
	words := []string{"chatter 150"}
	for i := range 150 {
		words = append(words, fmt.Sprintf("message %d of", i+1))
	}
	expectOnceInOrder(t, transcript(p), append(words, "Tea is", "cup.txt", "Pouring.")...)
	p.Click("Go to the end")
	p.Until(fromEnd + " < 2")
}

func TestTicketWorktreeAndSearchByKeyboard(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--worktree", "--text", "write tea.txt green")
	r.Run("handoff", "run", "--text", "say Coffee")
	r.Run("handoff", "ticket", "create", "--summary", "The kettle is on", "--next", "Pour the water")
	r.Run("handoff", "ticket", "create", "--new-file", "--summary", "The cups are out", "--next", "Dry the cups")
	p := open(t, r)
	p.Await("say Coffee")

	p.Press(kb.Escape + "/green")
	p.Until(`document.querySelectorAll(".task").length === 1`)
	p.Press(kb.Tab + kb.Enter)
	p.Click("Changes", "Apply to your files")
	p.Await("Applied the changes to 1 file")
	if got := r.Read("tea.txt"); got != "green\n" {
		t.Errorf("tea.txt holds %q", got)
	}
	p.Click("Changes", "Discard", "Discard")
	p.Until(`!document.querySelector("dialog") && !document.querySelector(".top .badge")`)
	p.Reload()
	p.Await("Applied the changes to 1 file", "Discarded the worktree", "git branch NAME")
	p.Click("Changes")
	p.Await("Discarded")
	if strings.Contains(p.Text(), "tea.txt") {
		t.Errorf("a discarded file is listed:\n%s", p.Text())
	}
	p.Click("Close")

	for _, summary := range []string{"The cups are out", "The kettle is on"} {
		p.Click("Tickets")
		p.Until(`[...document.querySelectorAll(".ticket")].find((card) => card.innerText.includes("` + summary + `"))?.querySelector(".primary").focus() ?? document.activeElement.matches(".ticket .primary")`)
		p.Press(kb.Enter)
		p.Until(`document.querySelector("textarea")?.value.startsWith("` + summary + `")`)
	}
	p.Click("Send")
	p.Await("Done")
	if run := r.Show(); run.Title != "The kettle is on" || !strings.Contains(r.Read(run.PromptPath), "1. Pour the water") || strings.Contains(r.Read(run.PromptPath), "cups") {
		t.Errorf("the task %q was sent:\n%s", run.Title, r.Read(run.PromptPath))
	}
	p.Click("Tickets", "Consume")
	p.Until(`document.querySelectorAll(".ticket").length === 1`)
	p.Click("Consume")
	p.Await("No pending tickets")
}

func TestTheHistoryOutlivesABrokenConfig(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--text", "say Still here")
	r.Config("backends: [")
	p := open(t, r)
	p.Click("say Still here")
	p.Await("Done", "config.yaml")
	p.Eval(`location.hash = "#/task/none"`)
	p.Await(`no such run: "none"`)
}
