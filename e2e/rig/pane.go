package rig

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/proc"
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
	if _, err := exec.LookPath("tmux"); err != nil {
		r.missing("tmux is not installed")
	}
	id := rand.Text()[:6]
	p, mark := &Pane{r: r, socket: filepath.Join(r.Home, id)}, "PANE="+id
	p.Tmux(slices.Concat([]string{"start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "set", "-g", "set-clipboard", "on", ";",
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height), "env", mark, r.find(name)}, args)...)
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

// Await waits for the screen to show a text.
func (p *Pane) Await(text string) {
	p.r.t.Helper()
	var screen string
	defer func() {
		if !strings.Contains(screen, text) {
			p.r.t.Log(screen)
		}
	}()
	Eventually(p.r.t, strconv.Quote(text), func() bool { screen = p.Screen(); return strings.Contains(screen, text) })
}

// Ended reports whether the program has ended.
func (p *Pane) Ended() bool { return strings.TrimSpace(p.Tmux("display", "-p", "#{pane_dead}")) == "1" }
