package web

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"handoff/internal/access"
)

func TestSwitchCommand(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	r.Run("handoff", "run", "--text", "say First answer.")
	first := r.Show()
	p := open(t, r)
	p.Click("say First answer.")
	p.Await("Done")

	p.Type("Message", "@switch helper review Mind the tabs")
	p.Click("Switch to helper")
	p.Until(`document.querySelectorAll(".ending.success").length === 2`)
	if review := r.Show(); review.Task != first.Task || review.Backend != "helper" || review.Access != access.ReadOnly || review.Title != "Mind the tabs" {
		t.Errorf("the review is %+v", review)
	}

	p.Type("Message", "/switch agent")
	p.Press(kb.Enter)
	p.Until(`document.querySelectorAll(".ending.success").length === 3`)
	if back := r.Show(); back.Task != first.Task || back.SessionID != first.SessionID || back.Access != first.Access {
		t.Errorf("the return is %+v", back)
	}

	p.Type("Message", "/compact")
	p.Press(kb.Enter)
	p.Await("cannot be told to compact")
}
