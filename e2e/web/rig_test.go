package web

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
)

// open starts `handoff web`, and opens its link.
func open(t *testing.T, r *rig.Rig) *browser.Page {
	p := browser.New(t, r)
	p.Open(browser.Serve(t, r).Link)
	return p
}

func config(r *rig.Rig) string { return filepath.Join(r.Home, ".handoff", "config.yaml") }

// scripted returns handoff with two backends that take their prompts as their scripts.
func scripted(t *testing.T) *rig.Rig {
	r := rig.New(t, nil).Handoff()
	r.Config("backends:\n  agent: {type: scripted}\n  helper: {type: scripted}\n")
	return r
}

// stopAtEnd keeps a run from outliving its test.
func stopAtEnd(t *testing.T, r *rig.Rig, id string) {
	t.Cleanup(func() {
		cmd := exec.Command(filepath.Join(r.Bin, "handoff"), "cancel", id)
		cmd.Env = r.Environ()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("cancel %s: %v\n%s", id, err, out)
		}
	})
}

// once fails unless each of some words occurs exactly once, and in their order.
func once(t *testing.T, text string, words ...string) {
	t.Helper()
	at := -1
	for _, word := range words {
		next := strings.Index(text, word)
		if strings.Count(text, word) != 1 || next < at {
			t.Errorf("%q is not once in its place in:\n%s", word, text)
		}
		at = next
	}
}

func transcript(p *browser.Page) string { return p.Eval(`document.querySelector(".transcript").innerText`) }
