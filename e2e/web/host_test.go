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
	away, connection, reach := filepath.Join(r.Home, "away"), filepath.Join(r.Home, "connection"), filepath.Join(r.Bin, "reach")
	r.Write(filepath.Join(there, ".handoff", "config.yaml"), `backends:
  far: {type: scripted, env: {SCRIPT: "run basename ~ > where.txt\nask Which tea?\n---\nsay Still there"}}
`)
	r.Write(reach, "#!/bin/sh\n[ -e "+away+" ] && echo No route to host >&2 && exit 255\necho $$ > "+connection+"\nHOME="+there+` exec "$@"`+"\n")
	r.Run("chmod", "+x", reach)
	r.Config("backends:\n  agent: {type: scripted, env: {SCRIPT: say At home}}\nhosts:\n  dev: {command: [reach]}\n")
	p.Reload()
	p.Click("Host", "dev", "Backend")
	p.Press("far" + kb.Enter)
	p.Type("Message", "Look around")
	look(t, p, "host", "Default access")
	p.Click("Send")
	p.Await("Which tea?")

	r.Write(away, "")
	r.Run("sh", "-c", "kill -9 $(cat "+connection+")")
	look(t, p, "away", "dev cannot be reached", "Host away")
	r.Run("rm", away)
	awaitSidebar(p, "Waiting for you", "Look around: Needs you")

	p.Type("Your answer", "Green")
	p.Press(kb.Enter)
	awaitSidebar(p, "Waiting for you", "Look around: Ready")
	p.Until(`[".task", ".top", ".ending"].every((place) => document.querySelector(place + " .backend").innerText === "far@dev")`)

	p.Type("Message", "Go on")
	p.Click("Send")
	p.Until(`document.querySelectorAll(".ending.success").length === 2`)
	if run := r.Show(); run.Host != "dev" || run.Backend != "far" {
		t.Errorf("the follow-up is %+v", run)
	}
	look(t, p, "remote", "Still there")

	p.Click("Switch", "Host", "This machine", "Switch to agent")
	p.Until(`document.querySelectorAll(".ending.success").length === 3`)
	r.Write(filepath.Join(there, ".handoff", "config.yaml"), "backends:\n  far: {type: scripted, env: {SCRIPT: say Back there}}\n")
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
