package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

// inPane starts an agent's interface with a first prompt, in a trusted folder.
func (h hookedAgent) inPane(prompt string) *rig.Pane {
	h.TrustFolder()
	if h.startCommand[0] == "codex" {
		return h.Pane(160, 50, "codex", prompt, "--no-daemon", "--model", "plain") // one for which it offers no upgrade
	}
	return h.Pane(160, 50, h.startCommand[0], prompt)
}

func TestHookIgnoresAManualCompaction(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hookedAgent) {
		h.Model.SetScript(model.Rules(model.On("hello", model.Reply{Say: "Greetings."}), model.On("onward", model.Reply{Say: "Continued."})))
		p := h.inPane("hello")
		p.Await("Greetings.")
		p.Enter("/compact", func() bool {
			return slices.ContainsFunc(h.Model.Requests(), func(r model.Request) bool { return r.Compacting })
		})
		p.Await("ompacted")
		p.Enter("onward", func() bool { return strings.Contains(p.Screen(), "Continued.") })
		h.expectNoReminder(t)
	})
}

func TestHookShowsTheWayOutOfALimit(t *testing.T) {
	withHooks(t, "claude", func(t *testing.T, h hookedAgent) {
		delete(h.Env, "ANTHROPIC_API_KEY")
		h.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
		h.Write(h.Home+"/.handoff/config.yaml", "backends:\n  opus: {type: claude}\n  other: {type: scripted, env: {SCRIPT: echo}}\n")
		h.Model.SetScript(model.Always(model.Reply{Limit: time.Now().Add(time.Hour)}))
		command := regexp.MustCompile(`handoff (switch other --from [-0-9a-f]{36})`)
		p := h.inPane("port the parser")
		rig.Eventually(t, "a notification", func() bool {
			_, notification, _ := strings.Cut(p.Output(), "\x1b]9;")
			return command.MatchString(notification)
		})
		p.Enter("try again", func() bool { return command.MatchString(p.Screen()) })
		args := strings.Fields(command.FindStringSubmatch(p.Screen())[1])
		p.Close()
		if got := h.Run("handoff", args...); !strings.Contains(got, "port the parser") {
			t.Errorf("the other backend was told:\n%s", got)
		}
	})
}
