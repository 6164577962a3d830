package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/checkpoint"
	"handoff/internal/harness"
	"handoff/internal/store"
)

const (
	portParser   = "port the parser"
	continuation = "Continue the task you were working on"
	ported       = "The lexer is ported."
)

// limitedClaude configures Claude Code on a subscription, whose backend falls back to Codex.
func (h hookedAgent) limitedClaude(moreConfig string) {
	h.Codex()
	delete(h.Env, "ANTHROPIC_API_KEY")
	h.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
	h.Config("backends:\n  opus: {type: claude, fallback: [codex]}\n  codex: {type: codex, model: plain}\n" + moreConfig)
}

// limitScript fails the requests for which limited is true. Of the others, a brief has the
// lexer ported, and any other prompt gets "Carrying on."
func limitScript(limited func(model.Request) bool, failure func() model.Reply) model.Script {
	work := model.Rules(model.On("# Handoff", model.Reply{Shell: "echo done > lexer.txt"}, model.Reply{Say: ported}))
	return func(r model.Request) model.Reply {
		switch {
		case limited(r):
			return failure()
		case strings.HasPrefix(r.Prompt, checkpoint.MarkerPrefix):
			return work(r)
		}
		return model.Reply{Say: "Carrying on."}
	}
}

func resetsIn(d time.Duration) func() model.Reply {
	return func() model.Reply { return model.Reply{Limit: time.Now().Add(d)} }
}

// heard returns the requests of an agent's turns that hold words.
func (h hookedAgent) heard(words string) []model.Request {
	return slices.DeleteFunc(h.Model.Requests(), func(r model.Request) bool { return len(r.Tools) == 0 || !strings.Contains(r.Text, words) })
}

// expectTold checks that the first request with a prompt also holds what the other agent did.
func (h hookedAgent) expectTold(t *testing.T, prompt string) {
	t.Helper()
	requests := h.heard(prompt)
	if len(requests) == 0 {
		t.Fatalf("the model never got %q", prompt)
	}
	expectContains(t, "the old session's request", requests[0].Text, "work went on in another session", ported, "lexer.txt")
}

// inputLine matches the lines that begin with an agent's prompt sign. The last is its input line.
var inputLine = regexp.MustCompile(`(?m)^[ │]*[❯›>][ \x{a0}](.*)$`)

// sendOverOldInput sends a prompt until the screen shows a reply. At any moment, Claude Code may
// put a blocked prompt back in its input line, or show a menu about its limit. So Enter is
// pressed only while the input line holds the prompt and nothing else.
func sendOverOldInput(t *testing.T, p *rig.Pane, prompt string) {
	t.Helper()
	var screen string
	defer func() {
		if t.Failed() {
			t.Log(screen)
		}
	}()
	rig.Eventually(t, "a reply to "+prompt, func() bool {
		time.Sleep(300 * time.Millisecond)
		screen = p.Screen()
		lines := inputLine.FindAllStringSubmatch(screen, -1)
		switch {
		case strings.Contains(screen, "Carrying on."):
			return true
		case strings.Contains(screen, "What do you want to do?"):
			p.Press("Escape")
		case lines != nil && strings.Trim(lines[len(lines)-1][1], " │\u200b") == prompt:
			p.Press("Enter")
		default:
			p.Press("C-u")
			p.Type(prompt)
		}
		return false
	})
}

func TestASwitchAtALimitOpensAPane(t *testing.T) {
	withHooks(t, "claude", func(t *testing.T, h hookedAgent) {
		h.limitedClaude("notify: cat >> " + h.Home + "/notices\n")
		var reset atomic.Bool
		h.Model.SetScript(limitScript(func(r model.Request) bool { return r.Model != "plain" && !reset.Load() }, resetsIn(time.Hour)))
		// The key is in Claude Code's environment, and not in the tmux server's.
		key := "SCRIPTED_API_KEY=" + h.Env["SCRIPTED_API_KEY"]
		delete(h.Env, "SCRIPTED_API_KEY")
		h.TrustFolder()
		p := h.Pane(240, 50, "env", key, "claude", portParser)
		rig.Eventually(t, "a notification", func() bool { return strings.Contains(p.Output(), `type "switch to codex"`) })

		p.Enter("/handoff codex", func() bool { return strings.Count(p.Tmux("list-panes"), "\n") == 2 })
		p.Await(ported) // the new pane has the focus
		rig.Eventually(t, "the session to join its task", func() bool { return h.Show().SessionID != "" })
		if runs := h.Runs(); len(runs) != 1 || runs[0].Backend != "codex" || runs[0].Title != portParser {
			t.Errorf("the history is %+v", runs)
		}
		expectContains(t, "the status", h.Run("handoff", "status"), "running", "open in its own interface")
		var sessions []harness.Session
		if err := json.Unmarshal([]byte(h.Run("handoff", "sessions", "--json")), &sessions); err != nil {
			t.Fatal(err)
		}
		if len(sessions) != 2 || sessions[0].Title != portParser || sessions[1].Title != portParser {
			t.Errorf("the sessions are %+v", sessions)
		}

		reset.Store(true)
		p.Tmux("select-pane", "-L")
		p.Await("in a new tmux pane")
		sendOverOldInput(t, p, "where are we")
		p.Await("still open")
		h.expectTold(t, "where are we")
		if len(h.heard("Take the backend from the user's words")) > 0 { // the skill's text
			t.Error("the request reached a model")
		}
		if notices := h.Read(h.Home + "/notices"); notices != "" {
			t.Errorf("nothing has ended, but the notices are %s", notices)
		}
	})
}

// Claude Code continues up to two minutes after its limit has reset, unless something was
// typed meanwhile. So both sessions here are moved unasked, and wait side by side.
func TestTheOldTabsContinuation(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, command ...string) (hookedAgent, *rig.Pane) {
		h := hookedAgents["claude"](rig.New(t, nil).Handoff())
		h.Run("handoff", "init", "--yes")
		h.limitedClaude("on_limit: switch\nnotify: cat >> " + h.Home + "/notices\n")
		h.Model.SetScript(limitScript(func(r model.Request) bool { return r.Model != "plain" && !strings.Contains(r.Text, continuation) }, resetsIn(15*time.Second)))
		h.TrustFolder()
		return h, h.Pane(240, 50, command[0], append(command[1:], portParser)...)
	}
	const blocked = "continue by itself"
	awaitContinuation := func(p *rig.Pane) {
		for deadline := time.Now().Add(3*time.Minute + rig.Timeout); time.Now().Before(deadline); time.Sleep(time.Second) {
			if screen := p.Screen(); strings.Contains(screen, blocked) || strings.Contains(screen, "Carrying on.") {
				return
			}
		}
		t.Fatalf("Claude Code did not try to continue:\n%s", p.Screen())
	}
	beside, besidePane := start(t, "claude")
	behind, behindPane := start(t, "env", "-u", "TMUX", "claude")

	// While Codex is open in its pane, the continuation is blocked.
	awaitContinuation(besidePane)
	if len(beside.heard(continuation)) > 0 {
		t.Errorf("Claude Code continued:\n%s", besidePane.Screen())
	}
	rig.Eventually(t, "Codex's edit", func() bool { return beside.Read("lexer.txt") != "" })
	rig.Eventually(t, "a notice", func() bool { return strings.Contains(beside.Read(beside.Home+"/notices"), `"failover"`) })

	// After a run in the background, it is told what was done. If that run was slow, the
	// continuation is blocked too, and the person goes on.
	awaitContinuation(behindPane)
	rig.Eventually(t, "the run", func() bool { return len(behind.Runs()) > 0 })
	behind.Run("handoff", "wait", "--all")
	if len(behind.heard(continuation)) == 0 {
		sendOverOldInput(t, behindPane, continuation)
	}
	behind.expectTold(t, continuation)
}

// Each of these sessions is in plan mode when it hits its limit.
func TestASwitchAtALimitInTheBackground(t *testing.T) {
	withHooks(t, "claude codex qwen", func(t *testing.T, h hookedAgent) {
		name, failure := h.startCommand[0], resetsIn(time.Hour)
		command := []string{"-u", "TMUX", name}
		switch name {
		case "claude":
			h.limitedClaude("")
			command = append(command, "--permission-mode", "plan")
		case "codex":
			command = append(command, "--no-daemon", "--model", "plain")
		case "qwen":
			command = append(command, "--approval-mode", "plan")
			failure = func() model.Reply {
				return model.Reply{Status: 429, Code: "insufficient_quota", Error: "Your token-plan quota has been exhausted. The quota will reset at 2099-01-01"}
			}
		}
		h.Config("backends:\n  other: {type: scripted, env: {SCRIPT: \"write lexer.txt x\\nsay " + ported + " See lexer.txt.\"}}\n")
		var reset atomic.Bool
		h.Model.SetScript(limitScript(func(model.Request) bool { return !reset.Load() }, failure))
		h.TrustFolder()
		p := h.Pane(240, 50, "env", command...)
		p.Await(map[string]string{"claude": "plan mode on", "codex": "plain default", "qwen": "Type your message"}[name])
		if name == "codex" {
			p.Enter("/plan", func() bool { return !strings.Contains(p.Screen(), "› /plan") })
			p.Await("Plan mode")
		}
		p.Enter(portParser, func() bool { return len(h.heard(portParser)) > 0 })
		p.Await(map[string]string{"claude": "hit your", "codex": "hit your", "qwen": "exhausted"}[name])
		if name == "codex" {
			rig.Eventually(t, "the limit in the transcript", func() bool {
				brief, _ := h.Command("handoff", "brief").Output() // at first there may be no session
				return strings.Contains(string(brief), "hit your")
			})
		} else {
			rig.Eventually(t, "the hook of the failed turn", func() bool {
				files, _ := filepath.Glob(h.Home + "/.handoff/reminders/*.json")
				return len(files) > 0
			})
		}

		p.Enter("switch to other", func() bool { return len(h.Runs()) > 0 })
		rig.Eventually(t, "the run to end", func() bool { return len(h.Runs()) == 1 && h.Runs()[0].EndedAt != nil })
		if r := h.Show(); r.Access != access.ReadOnly || r.Status != store.Success || !strings.Contains(h.Read(r.PromptPath), portParser) {
			t.Errorf("the run is %+v", r)
		}

		reset.Store(true)
		sendOverOldInput(t, p, "where are we")
		h.expectTold(t, "where are we")
		if len(h.heard("switch to other")) > 0 {
			t.Error("the request reached the model")
		}
		if report := h.Run("handoff", "brief", "1", "--json"); strings.Contains(report, "went on in another session") {
			t.Errorf("what the hook said is read back as history:\n%s", report)
		}
	})
}
