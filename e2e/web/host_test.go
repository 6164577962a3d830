package web

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestATaskOnAHostComesHome(t *testing.T) {
	t.Parallel()
	r := scriptedRig(t)
	p := open(t, r)
	p.Await("More options")
	if strings.Contains(p.Text(), "This machine") {
		t.Error("a host is offered, but the config has none")
	}

	// The host is another home on this machine, with a backend that this one lacks.
	there := filepath.Join(r.Home, "dev")
	r.Write(filepath.Join(there, ".handoff", "config.yaml"), "backends:\n  far: {type: scripted}\n")
	r.Config(r.Read(config(r)) + "hosts:\n  dev: {command: [env, HOME=" + there + "]}\n")
	p.Reload()
	p.Click("Host", "dev", "Backend")
	p.Press("far" + kb.Enter)
	p.Type("Message", "Look around\nrun basename $HOME > where.txt\nask Which tea?")
	look(t, p, "host", "Default access")
	p.Click("Send")
	p.Type("Your answer", "Green")
	p.Press(kb.Enter)
	awaitSidebar(p, "Waiting for you", "Look around: Ready")
	p.Until(`[".task", ".top", ".ending"].every((place) => document.querySelector(place + " .backend").innerText === "far@dev")`)

	p.Type("Message", "say Still there")
	p.Click("Send")
	p.Until(`document.querySelectorAll(".ending.success").length === 2`)
	if run := r.Show(); run.Host != "dev" || run.Backend != "far" {
		t.Errorf("the follow-up is %+v", run)
	}
	look(t, p, "remote", "Still there")

	p.Click("Switch", "Host", "This machine", "Switch to agent")
	p.Until(`document.querySelectorAll(".ending.success").length === 3`)
	p.Click("Switch", "Host", "dev", "Backend")
	p.Press("far" + kb.Enter)
	p.Click("Switch to far")
	p.Until(`document.querySelectorAll(".ending.success").length === 4`)
	if markers := strings.Join(strings.Fields(p.Eval(`[...document.querySelectorAll(".marker")].map((m) => m.innerText)`)), " "); markers != "far@dev to agent ended,agent to far@dev active" {
		t.Errorf("the markers are %q", markers)
	}
	p.Click("Review the changes", "Land")
	p.Await("Landed ")
	if got := r.Run("git", "show", "main:where.txt"); got != "dev\n" {
		t.Errorf("main has %q", got)
	}
}
