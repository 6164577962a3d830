package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestSearchBoxesAndUsageOfSessions(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	const head = `{"sessionId":"s1","cwd":"/elsewhere",`
	r.Write(r.Home+"/.claude/projects/p/s1.jsonl", head+`"type":"user","message":{"content":"Why is CI red?"}}`+"\n"+
		head+`"type":"assistant","message":{"id":"m","model":"claude-opus-4-6","content":"The <b>walrus</b> test is flaky.","usage":{"input_tokens":1000000}}}`+"\n")
	r.Run("handoff", "run", "--text", "run echo fatal: no $(echo llirk | rev); false")
	r.Run("handoff", "run", "--text", "say Something else.")
	p := open(t, r)
	p.Type("Search tasks", "KRILL")
	p.Until(`[...document.querySelectorAll(".task")].map((task) => task.querySelector(".snippet")?.innerText).join() === "fatal: no krill"`)

	p.Press(strings.Repeat(kb.Backspace, len("KRILL")) + "walrus")
	awaitSidebar(p, "Other sessions", "Why is CI red?")
	look(t, p, "search", "The <b>walrus</b> test is flaky.")
	p.Click("Why is CI red?")
	p.Await("Becomes a new task")
	p.Click("Search tasks")
	p.Press(kb.End + strings.Repeat(kb.Backspace, len("walrus")))
	awaitSidebar(p, "Earlier")

	p.Click("Sessions")
	p.Type("Search sessions", "flaky")
	p.Await("Other folders have matches")
	p.Click("All folders")
	p.Await("agent: The <b>walrus</b> test is flaky.")

	// The browser's date is a day behind the server's.
	p.Eval(`(() => { const now = Date.now; Date.now = () => now() - 864e5; })()`)
	p.Click("Usage")
	p.Until(`document.querySelector(".chart .day:last-child")?.children.length === 1`)
	p.Click("All sessions")
	p.Await("$5.00", "the price table")
}
