package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/proc"
	"handoff/internal/text"
)

// A pane is an agent's terminal interface, in a tmux server of its own.
type pane struct {
	t      *testing.T
	h      hooked
	socket string
	close  func()
	output string // a file with all that the agent wrote to its terminal
}

// inPane starts an agent's interface with a first prompt, in a trusted folder.
func (h hooked) inPane(t *testing.T, prompt string) pane {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	h.Write(h.Home+"/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]},
		"projects": {%q: {"hasTrustDialogAccepted": true}}}`, rig.ClaudeKey, h.Dir))
	p := pane{t: t, h: h, socket: h.Home + "/tmux", output: h.Home + "/output"}
	mark := "PANE=" + p.socket
	command := []string{"env", mark, h.Command(h.first[0]).Path, prompt}
	if h.first[0] == "codex" {
		h.Write(codexConfig(h.Rig), h.Read(codexConfig(h.Rig))+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", h.Dir))
		command = append(command, "--no-daemon", "--model", "plain") // one for which it offers no upgrade
	}
	p.tmux(slices.Concat([]string{"new-session", "-d", "-x", "160", "-y", "50"}, command, []string{";", "pipe-pane", "cat > " + text.ShellQuote(p.output)})...)
	pid, _ := strconv.Atoi(strings.TrimSpace(p.tmux("display", "-p", "#{pane_pid}")))
	agent := proc.Identify(pid)
	p.close = func() { proc.Stop(agent, mark, time.Second) } // tmux ends with it
	t.Cleanup(p.close)
	return p
}

func (p pane) screen() string { return p.tmux("capture-pane", "-p", "-J") }

func (p pane) tmux(args ...string) string {
	return p.h.Run("tmux", append([]string{"-S", p.socket}, args...)...)
}

// await waits for the screen to show something.
func (p pane) await(want string) {
	var screen string
	defer func() {
		if !strings.Contains(screen, want) {
			p.t.Log(screen)
		}
	}()
	rig.Eventually(p.t, want, func() bool {
		screen = p.screen()
		return strings.Contains(screen, want)
	})
}

// enter types a line, and presses Enter until it has had its effect.
func (p pane) enter(line string, done func() bool) {
	p.tmux("send-keys", "-l", line)
	p.await(line)
	rig.Eventually(p.t, "the effect of "+line, func() bool {
		p.tmux("send-keys", "Enter") // one that comes too soon is taken for part of a paste
		return done()
	})
}

func TestHookIgnoresAManualCompaction(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hooked) {
		h.Model.Play(model.Rules(model.On("hello", model.Reply{Say: "Greetings."}), model.On("onward", model.Reply{Say: "Continued."})))
		p := h.inPane(t, "hello")
		p.await("Greetings.")
		p.enter("/compact", func() bool {
			return slices.ContainsFunc(h.Model.Requests(), func(r model.Request) bool { return r.Compacting })
		})
		p.await("ompacted")
		p.enter("onward", func() bool { return strings.Contains(p.screen(), "Continued.") })
		h.neverReminded(t)
	})
}

func TestHookShowsTheWayOutOfALimit(t *testing.T) {
	withHooks(t, "claude", func(t *testing.T, h hooked) {
		delete(h.Env, "ANTHROPIC_API_KEY")
		h.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
		h.Write(h.Home+"/.handoff/config.yaml", "backends:\n  opus: {type: claude}\n  other: {type: scripted, env: {SCRIPT: echo}}\n")
		h.Model.Play(model.Always(model.Reply{Limit: time.Now().Add(time.Hour)}))
		command := regexp.MustCompile(`handoff (switch other --from [-0-9a-f]{36})`)
		p := h.inPane(t, "port the parser")
		rig.Eventually(t, "a notification", func() bool {
			_, notification, _ := strings.Cut(h.Read(p.output), "\x1b]9;")
			return command.MatchString(notification)
		})
		p.enter("try again", func() bool { return command.MatchString(p.screen()) })
		args := strings.Fields(command.FindStringSubmatch(p.screen())[1])
		p.close()
		if got := h.Run("handoff", args...); !strings.Contains(got, "port the parser") {
			t.Errorf("the other backend was told:\n%s", got)
		}
	})
}
