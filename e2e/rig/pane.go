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

// A Pane is a program running in a terminal, in its own tmux server.
type Pane struct {
	r      *Rig
	socket string
	// Close stops the program and its child processes. It also runs when the test ends.
	Close func()
}

// Pane starts a program from the rig's PATH in a terminal of the given size.
func (r *Rig) Pane(width, height int, name string, args ...string) *Pane {
	r.t.Helper()
	r.SystemProgram("tmux")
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

// TrustFolder configures Claude Code and Codex to skip their first-start questions.
func (r *Rig) TrustFolder() {
	r.Write(filepath.Join(r.Home, ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]},
		"projects": {%q: {"hasTrustDialogAccepted": true}}}`, ClaudeKey, r.Dir))
	config := filepath.Join(r.Home, ".codex", "config.toml")
	r.Write(config, r.Read(config)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", r.Dir))
}

// Tmux runs a tmux command and returns its output.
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

// Enter types a line, and presses Enter until done returns true. One press may not be
// enough, because an agent treats an Enter that comes too soon as part of a paste.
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
func (p *Pane) until(what string, condition func() bool) {
	p.r.t.Helper()
	met := false
	defer func() {
		if !met {
			p.r.t.Log(p.Screen())
		}
	}()
	Eventually(p.r.t, what, condition)
	met = true
}

// Ended reports whether the program has ended.
func (p *Pane) Ended() bool { return strings.TrimSpace(p.Tmux("display", "-p", "#{pane_dead}")) == "1" }
