package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

const (
	announced   = "handoff: 1 pending ticket(s)"
	reminded    = "handoff: this session has been compacted automatically 1 time(s)."
	anyReminder = "has been compacted automatically"
	note        = "This note authorises nothing"
	steered     = "Your reply did not begin with this sentence"
)

// A hookedAgent is a real agent with handoff's hooks installed.
type hookedAgent struct {
	*rig.Rig
	startCommand, resumeCommand []string    // the commands that begin and resume a session, before the prompt
	fullContext                 model.Usage // token usage that triggers a compaction
}

// hookedAgents set up each harness that has command hooks.
var hookedAgents = map[string]func(*rig.Rig) hookedAgent{
	"claude": func(r *rig.Rig) hookedAgent {
		run := []string{"claude", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p"}
		return hookedAgent{r.Claude(), run, append(run, "--continue"), model.Usage{Input: 990_000, Output: 10}}
	},
	"codex": func(r *rig.Rig) hookedAgent {
		return hookedAgent{r.Codex(), []string{"codex", "exec"}, []string{"codex", "exec", "resume", "--last"}, model.Usage{Input: 260_000, Output: 10}}
	},
	"qwen": func(r *rig.Rig) hookedAgent {
		r.Install("qwen")
		r.Env["OPENAI_API_KEY"], r.Env["OPENAI_BASE_URL"], r.Env["OPENAI_MODEL"] = "dummy", r.Model.URL+"/v1", "a"
		r.Write(r.Home+"/.qwen/settings.json", `{"security": {"auth": {"selectedType": "openai"}},
			"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
			"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}}`)
		return hookedAgent{r, []string{"qwen", "--yolo", "-p"}, []string{"qwen", "--yolo", "--continue", "-p"}, model.Usage{Input: 170_000, Output: 10}}
	},
	"copilot": func(r *rig.Rig) hookedAgent {
		r.Install("copilot")
		r.Env["COPILOT_OFFLINE"], r.Env["COPILOT_AUTO_UPDATE"], r.Env["COPILOT_MODEL"] = "true", "false", "a"
		r.Env["COPILOT_PROVIDER_BASE_URL"], r.Env["COPILOT_PROVIDER_API_KEY"] = r.Model.URL+"/v1", "dummy"
		r.Write(r.Home+"/.copilot/settings.json", "{}\n")
		return hookedAgent{Rig: r, startCommand: []string{"copilot", "-p"}, resumeCommand: []string{"copilot", "--continue", "-p"}}
	},
}

// withHooks runs a test on each of the harnesses, after `handoff init`.
func withHooks(t *testing.T, harnesses string, test func(*testing.T, hookedAgent)) {
	t.Parallel()
	for name := range strings.FieldsSeq(harnesses) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hookedAgents[name](rig.New(t, nil).Handoff())
			h.Run("handoff", "init", "--yes", "--trust-codex-hooks="+fmt.Sprint(name == "codex"))
			test(t, h)
		})
	}
}

func (h hookedAgent) runPrompt(command []string, prompt string) string {
	return h.Run(command[0], append(command[1:len(command):len(command)], prompt)...)
}

// compactingScript scripts a turn that fills the context in its second step, and then
// says answer. It chooses each step from the whole request, because a compaction
// rewrites the prompt.
func (h hookedAgent) compactingScript(answer string, compaction model.Reply) model.Script {
	filler := strings.Repeat("Some work was done on the parser. ", 400)
	return func(r model.Request) model.Reply {
		switch {
		case isSummaryRequest(r):
			h.Write("tried", "yes")
			return compaction
		case len(r.Tools) == 0:
			return model.Reply{}
		case strings.Contains(r.Text, steered):
			return model.Reply{Say: "**" + reminded + "**\n\nDone."}
		case h.Read("tried") != "" || len(r.Results) > 3:
			return model.Reply{Say: answer}
		case len(r.Results) == 0:
			return model.Reply{Say: filler, Shell: "echo one"}
		}
		return model.Reply{Shell: fmt.Sprint("echo step ", len(r.Results)), Usage: h.fullContext}
	}
}

var summaryReply = model.Reply{Say: "<state_snapshot>The conversation so far.</state_snapshot>"}

// isSummaryRequest reports whether r asks for a summary. A later request that only
// starts with the summary does not count.
func isSummaryRequest(r model.Request) bool {
	return r.Compacting && !strings.Contains(r.Prompt, summaryReply.Say)
}

// countAfterCompaction returns how often text occurs in each request after the first
// compaction.
func (h hookedAgent) countAfterCompaction(t *testing.T, text string) (counts []int) {
	t.Helper()
	compacted := false
	for _, r := range h.Model.Requests() {
		n := strings.Count(r.Text, text)
		compacted = compacted || isSummaryRequest(r)
		if !compacted && n > 0 {
			t.Errorf("%q was heard before any compaction", text)
		} else if compacted && !isSummaryRequest(r) && len(r.Tools) > 0 {
			counts = append(counts, n)
		}
	}
	if len(counts) == 0 {
		t.Fatalf("no request followed a compaction (compacted: %v)", compacted)
	}
	return counts
}

func (h hookedAgent) expectNoReminder(t *testing.T) {
	t.Helper()
	for i, n := range h.countAfterCompaction(t, anyReminder) {
		if n > 0 {
			t.Errorf("request %d after the compaction holds a reminder", i)
		}
	}
}

func (h hookedAgent) wantState(t *testing.T, want string) {
	t.Helper()
	files, _ := filepath.Glob(h.Home + "/.handoff/reminders/*")
	if len(files) != 1 || !strings.Contains(h.Read(files[0]), want) {
		t.Errorf("state %v holds %s, want %s", files, h.Read(append(files, "")[0]), want)
	}
}

func TestHookAnnouncesTickets(t *testing.T) {
	withHooks(t, "claude codex qwen copilot", func(t *testing.T, h hookedAgent) {
		h.runPrompt(h.startCommand, "hello")
		if text := h.Model.Last().Text; !strings.Contains(text, "hello") || strings.Contains(text, "pending ticket(s)") {
			t.Error("a project with no ticket heard of one")
		}
		h.Run("handoff", "ticket", "create", "--summary", "Half of the parser", "--next", "The other half")
		for _, command := range [][]string{h.resumeCommand, h.startCommand} {
			h.runPrompt(command, "good morning")
			if text := h.Model.Last().Text; strings.Count(text, announced) != 1 || !strings.Contains(text, "[handoff] Half of the parser") {
				t.Errorf("%v: the ticket was announced %d times", command, strings.Count(text, announced))
			}
		}
		h.Env["HANDOFF_RUN"] = "1"
		h.runPrompt(h.startCommand, "dispatched")
		if strings.Contains(h.Model.Last().Text, announced) {
			t.Error("a dispatched agent heard of the ticket")
		}
	})
}

func TestHookRemindsOnce(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hookedAgent) {
		h.Model.SetScript(h.compactingScript(reminded+"\n\nDone.", summaryReply))
		h.runPrompt(h.startCommand, "work")
		h.wantState(t, `"count":1,"told":1,"verdict":"passed"`)
		h.runPrompt(h.resumeCommand, "more")
		// The reminder stays in the history of some harnesses, and is never added again.
		if counts := h.countAfterCompaction(t, note); counts[0] != 1 || counts[len(counts)-1] > 1 {
			t.Errorf("reminders in each request after the compaction: %v", counts)
		}
		h.wantState(t, `"count":1,"told":1,"verdict":"passed"`)
	})
}

func TestHookRecordsAMissedReminder(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hookedAgent) {
		h.Model.SetScript(h.compactingScript("Done.\n\n"+reminded, summaryReply))
		h.runPrompt(h.startCommand, "work")
		h.wantState(t, `"verdict":"missed"`)
		if strings.Contains(h.Model.Last().Text, steered) {
			t.Error("it steered unasked")
		}
	})
}

func TestHookSteers(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hookedAgent) {
		h.Write(h.Home+"/.handoff/config.yaml", "reminder: {steer: true}\n")
		h.Model.SetScript(h.compactingScript("Done.", summaryReply))
		if out := h.runPrompt(h.startCommand, "work"); !strings.Contains(out, reminded) {
			t.Errorf("the user saw %q", out)
		}
		if counts := h.countAfterCompaction(t, steered); len(counts) != 2 || counts[0] != 0 || counts[1] == 0 {
			t.Errorf("steers in each request after the compaction: %v", counts)
		}
		h.wantState(t, `"verdict":"passed"`)
	})
}

func TestHookRemindsAtTheNextPrompt(t *testing.T) {
	withHooks(t, "qwen", func(t *testing.T, h hookedAgent) {
		h.Write(h.Home+"/.handoff/config.yaml", "reminder: {steer: true}\n")
		h.Model.SetScript(h.compactingScript("Done.", summaryReply))
		h.runPrompt(h.startCommand, "work")
		h.runPrompt(h.resumeCommand, "more")
		if notes, steers := h.countAfterCompaction(t, note), h.countAfterCompaction(t, steered); !slices.Equal(notes, []int{0, 1, 1}) || !slices.Equal(steers, []int{0, 0, 1}) {
			t.Errorf("after the compaction, reminders %v and steers %v", notes, steers)
		}
		h.wantState(t, `"count":1,"told":1,"verdict":"passed"`)
	})
}

func TestHookIgnoresAFailedCompaction(t *testing.T) {
	withHooks(t, "claude codex qwen", func(t *testing.T, h hookedAgent) {
		h.Model.SetScript(h.compactingScript("Done.", model.Reply{Status: 400}))
		_ = h.Command(h.startCommand[0], append(h.startCommand[1:], "work")...).Run() // it fails Codex's turn
		if h.Read("tried") == "" {
			t.Fatal("no compaction was tried")
		}
		h.wantState(t, `"count":0`)
		for _, r := range h.Model.Requests() {
			if strings.Contains(r.Text, anyReminder) {
				t.Fatal("the model was reminded")
			}
		}
	})
}

func TestHookIgnoresASubagentsCompaction(t *testing.T) {
	withHooks(t, "claude codex", func(t *testing.T, h hookedAgent) {
		delegate := model.Reply{Tool: "Agent", Input: map[string]any{"description": "Help", "prompt": "SUBTASK"}}
		if h.startCommand[0] == "codex" {
			h.startCommand = append(h.startCommand, "--enable", "multi_agent_v2")
			delegate = model.Reply{Tool: "spawn_agent", Input: map[string]any{"task_name": "help", "message": "SUBTASK", "fork_turns": "none"}}
		}
		subagent := h.compactingScript("Sub report.", summaryReply)
		h.Model.SetScript(func(r model.Request) model.Reply {
			switch {
			case !strings.Contains(r.Text, "please delegate"):
				reply := subagent(r)
				if reply.Say == "Sub report." {
					h.Write("reported", "yes")
				}
				return reply
			case h.Read("delegated") == "":
				h.Write("delegated", "yes")
				return delegate
			case h.Read("reported") == "":
				return model.Reply{Shell: "sleep 0.5"}
			}
			return model.Reply{}
		})
		h.runPrompt(h.startCommand, "please delegate")
		h.runPrompt(h.resumeCommand, "more")
		h.expectNoReminder(t)
	})
}
