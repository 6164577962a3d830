package web

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
)

func TestADraftKeepsItsChoices(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--text", "say Another task")
	p := open(t, r)
	p.Click("Backend", "helper", "Access", "read-only", "In a worktree")
	p.Type("Message", "say Careful")
	p.Click("say Another task")
	p.Await("Done")
	p.Reload()
	p.Eval("history.back()")
	p.Await("What should an agent do?")
	p.Click("Send")
	p.Await("Careful", "Done")
	run := r.Show()
	if run.Backend != "helper" || run.Access != access.ReadOnly || run.Worktree == "" {
		t.Errorf("the run is %+v", run)
	}
	p.Until(`document.querySelector(".task[aria-current] .folder")?.innerText === "project" && document.querySelector(".top").innerText.includes("/project")`)

	// The server gets the message, but neither its reply nor the stream arrives.
	p.Eval(`((real) => {
		Object.defineProperty(document, "hidden", {value: true, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"));
		window.fetch = (address, options) => real(address, options).then((reply) => address.endsWith("/runs") ? (window.fetch = real, Promise.reject(new Error("lost"))) : reply);
	})(fetch)`)
	p.Type("Message", "say Once")
	p.Click("Send")
	p.Await("does not answer")
	p.Click("Send")
	p.Until(`document.querySelector("textarea").value === ""`)
	if runs := r.Runs(); len(runs) != 3 {
		t.Errorf("there are %d runs, want 3", len(runs))
	}
}

func TestDialogsFollowTheTaskUntilItLands(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	gate := filepath.Join(r.Home, "go")
	r.Config(`backends:
  agent:
    type: scripted
    env:
      SCRIPT: |
        write README.md Tea
        say |Drink|Where it grows best|How long it must brew|What it costs in the shop|\n|-|-|-|-|\n|Green tea|On the hills of Zhejiang|Two minutes at most|Three euros a packet|
        ---
        say The second answer
        ---
        run mkdir "plan b"; seq 5000 > "plan b/notes.txt"; chmod +x run.sh; git mv old.txt new.txt
        run until [ -e ` + gate + ` ]; do sleep 0.1; done
        write last.txt Done
        ---
        write README.md Tea and coffee
  helper: {type: scripted}
`)
	r.Write("run.sh", "true\n")
	r.Write("old.txt", "Old\n")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-qm", "Add files")
	r.Run("handoff", "run", "--worktree", "--text", "Offer tea")
	id := r.Show().Task
	p := open(t, r)
	p.Click("Offer tea", "Switch", "Access", "full", "Review")
	p.Until(`document.querySelector("dialog .options").innerText.includes("read-only")`)
	p.Type("Note", "Mind the milk")
	p.Press(kb.Escape)
	p.Until(`!document.querySelector("dialog")`)
	p.Click("Switch")
	p.Await("Mind the milk")
	r.Run("handoff", "resume", id, "--text", "Go on")
	p.Await("The second answer")

	p.Click("Cancel", "Changes")
	p.Await("README.md", "1 commit")
	r.Run("handoff", "resume", id, "--detach", "--text", "Tidy up")
	p.Await("Not yet", "plan b/notes.txt", "+5,000", "old.txt → new.txt", "mode 100644 → 100755")
	if p.Eval(`document.querySelectorAll("dialog .diff .added").length`) != "1" {
		t.Error("the large file is not folded")
	}
	r.Write(gate, "")
	r.Write("README.md", "Coffee\n")
	r.Run("git", "commit", "-qam", "Offer coffee")
	p.Await("last.txt", "2 commits")
	p.Click("Land")
	look(t, p, "land", "conflict in README.md", "with “Resolve and land”")
	p.Click("Resolve and land")
	p.Await("Landed ")
	p.Reload()
	look(t, p, "landed", "Asked the agent to make the work land on main", "Landed ")
	if got := r.Run("git", "show", "main:README.md"); got != "Tea and coffee\n" {
		t.Errorf("main has %q", got)
	}
	p.Resize(380, 740)
	if p.Eval(`((table) => table.scrollWidth > 1.5 * table.clientWidth)(document.querySelector("table"))`) != "true" {
		t.Error("on a phone, a wide table is squeezed")
	}
}

func TestAFailureOffersItsNextStep(t *testing.T) {
	t.Parallel()
	limit := model.Reply{Status: http.StatusTooManyRequests, Limit: time.Now().Add(3 * time.Hour)}
	r := rig.New(t, func(model.Request) model.Reply { return limit }).WithAgents()
	p := open(t, r)
	p.Click("Backend", "codex")
	p.Type("Message", "Count the cups")
	p.Click("Send")
	look(t, p, "failure", "The usage limit is reached", "go on with “Retry”, or go on now with “Switch”")
	failed := r.Show()
	when, _, _ := strings.Cut(failed.NextStep, ",")
	if !strings.HasPrefix(when, "After ") || !strings.Contains(r.Read(failed.ResultPath), "Next: "+failed.NextStep) {
		t.Errorf("the next step is %q", failed.NextStep)
	}
	expectOnceInOrder(t, transcript(p), "hit your usage limit", when)

	r.Model.SetScript(func(model.Request) model.Reply { return model.Reply{Say: "Four cups."} })
	p.Click("Retry")
	p.Await("Four cups.", "Done")
	if strings.Contains(transcript(p), "Retry") || !strings.Contains(r.Model.Last().Prompt, "Count the cups") {
		t.Errorf("the model was sent %q, and the conversation is:\n%s", r.Model.Last().Prompt, transcript(p))
	}
}
