package rig

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// A Pane is a program on a terminal, in a tmux server of its own.
type Pane struct {
	r      *Rig
	socket string
	// Close ends the program and all that it started. The test's end does too.
	Close func()
}

// Pane starts a program of the rig's PATH on a terminal of a size.
func (r *Rig) Pane(width, height int, name string, args ...string) *Pane {
	r.t.Helper()
	r.System("tmux")
	id := rand.Text()[:6]
	p, mark := &Pane{r: r, socket: filepath.Join(r.Home, id)}, "PANE="+id
	p.Tmux(slices.Concat([]string{"start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "set", "-g", "set-clipboard", "on", ";",
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height), "env", mark, r.find(name)}, args,
		[]string{";", "pipe-pane", "cat > " + text.ShellQuote(p.socket+".out")})...)
	pid, _ := strconv.Atoi(strings.TrimSpace(p.Tmux("display", "-p", "#{pid}")))
	server := proc.Identify(pid)
	p.Close = func() { proc.Stop(server, mark, time.Second) }
	r.t.Cleanup(p.Close)
	return p
}

// TrustFolder answers in advance what the agents' interfaces ask on a first start.
func (r *Rig) TrustFolder() {
	r.Write(filepath.Join(r.Home, ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]},
		"projects": {%q: {"hasTrustDialogAccepted": true}}}`, ClaudeKey, r.Dir))
	config := filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(config, r.Read(config)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", r.Dir))
}

// Tmux runs a command of tmux's, and returns what it printed.
func (p *Pane) Tmux(args ...string) string {
	p.r.t.Helper()
	return p.r.Run("tmux", append([]string{"-u", "-S", p.socket}, args...)...)
}

// Screen returns what the terminal shows.
func (p *Pane) Screen() string { return p.Tmux("capture-pane", "-p", "-J") }

// Press presses keys, by tmux's names for them.
func (p *Pane) Press(keys ...string) { p.Tmux(append([]string{"send-keys"}, keys...)...) }

// Type types a text.
func (p *Pane) Type(text string) { p.Tmux("send-keys", "-l", text) }

// Output returns all that the program has written to its terminal.
func (p *Pane) Output() string { return p.r.Read(p.socket + ".out") }

// Await waits for the screen to show a text.
func (p *Pane) Await(text string) {
	p.r.t.Helper()
	p.until(strconv.Quote(text), func() bool { return strings.Contains(p.Screen(), text) })
}

// Enter types a line, and presses Enter until that has had its effect. An agent
// takes an Enter that comes too soon for part of a paste.
func (p *Pane) Enter(line string, done func() bool) {
	p.r.t.Helper()
	p.Type(line)
	p.Await(line)
	p.until("the effect of "+line, func() bool {
		time.Sleep(200 * time.Millisecond)
		if done() {
			return true
		}
		p.Press("Enter")
		return false
	})
}

// until waits for a condition, and logs the screen if it never holds.
func (p *Pane) until(what string, holds func() bool) {
	p.r.t.Helper()
	held := false
	defer func() {
		if !held {
			p.r.t.Log(p.Screen())
		}
	}()
	Eventually(p.r.t, what, holds)
	held = true
}

// Ended reports whether the program has ended.
func (p *Pane) Ended() bool { return strings.TrimSpace(p.Tmux("display", "-p", "#{pane_dead}")) == "1" }
