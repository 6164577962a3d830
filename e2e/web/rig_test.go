package web

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"handoff/e2e/browser"
	"handoff/e2e/rig"
	"handoff/internal/store"
)

// open starts `handoff web`, and opens its link.
func open(t *testing.T, r *rig.Rig) *browser.Page {
	stopRunsAtEnd(t, r)
	p := browser.New(t, r)
	p.Open(browser.Serve(t, r).Link)
	return p
}

func config(r *rig.Rig) string { return filepath.Join(r.Home, ".handoff", "config.yaml") }

// scriptedRig returns a rig with two backends that run their prompts as scripts, and
// one that fails.
func scriptedRig(t *testing.T) *rig.Rig {
	r := rig.New(t, nil).Handoff()
	r.Config("backends:\n  agent: {type: scripted}\n  helper: {type: scripted}\n  locked: {type: scripted, env: {SCRIPT: fail auth The key is wrong}}\n")
	return r
}

// stopRunsAtEnd keeps a rig's runs from outliving the test.
func stopRunsAtEnd(t *testing.T, r *rig.Rig) {
	handoff := func(args ...string) []byte {
		cmd := exec.Command(filepath.Join(r.Bin, "handoff"), args...) // not r.Command, which is cancelled when the test ends
		cmd.Env = r.Environ()
		out, err := cmd.Output()
		if err != nil {
			t.Errorf("handoff %s: %v", args, err)
		}
		return out
	}
	t.Cleanup(func() {
		var runs []store.Run
		if err := json.Unmarshal(handoff("list", "--json"), &runs); err != nil {
			t.Error(err)
		}
		for _, run := range runs {
			if !run.Ended() {
				handoff("cancel", run.ID)
			}
		}
	})
}

// expectOnceInOrder checks that each of words occurs exactly once in text, in order.
func expectOnceInOrder(t *testing.T, text string, words ...string) {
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

func transcript(p *browser.Page) string {
	return p.Eval(`document.querySelector(".transcript").innerText`)
}
