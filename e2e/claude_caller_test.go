package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness/claude"
	"handoff/internal/store"
)

// The tests in this file have Claude Code follow the skill that delegates to Codex.

var (
	shellBlock     = regexp.MustCompile("(?s)```sh\n(.*?)\n```")
	outputFile     = regexp.MustCompile(`<output-file>(.*?)</output-file>`)
	inBackground   = map[string]any{"run_in_background": true}
	delegatedWords = "The goal, the files that matter"
)

// skillCommands returns the commands that the installed skill gives for a plain shell and
// for a sandboxed one.
func skillCommands(r *rig.Rig) (run, launch string) {
	blocks := shellBlock.FindAllStringSubmatch(r.Read(filepath.Join(r.Home, ".claude", "skills", "handoff-codex", "SKILL.md")), -1)
	return blocks[0][1], blocks[1][1]
}

// delegate has Claude Code load the skill and take steps, of which the last starts a
// background command. It then reads that command's output. delegate allows every request
// for permission, and returns those requests and the output.
func delegate(t *testing.T, r *rig.Rig, steps ...model.Reply) (requests []string, output string) {
	t.Helper()
	steps = append([]model.Reply{{Tool: "Skill", Input: map[string]any{"skill": "handoff-codex"}}}, steps...)
	r.Model.SetScript(func(request model.Request) model.Reply {
		// Claude Code adds messages of its own, so the step follows from the whole history.
		step := strings.Count(string(request.Body), `"type":"tool_result"`)
		file := outputFile.FindAllStringSubmatch(request.Text, -1)
		switch {
		case request.Credential == rig.CodexKey:
			return model.Reply{Say: "Codex did it."}
		case len(request.Tools) == 0:
		case step < len(steps):
			return steps[step]
		case step == len(steps) && file != nil:
			return model.Reply{Tool: "Read", Input: map[string]any{"file_path": file[len(file)-1][1]}}
		}
		return model.Reply{}
	})
	turn, w := r.Turn("claude", "Have codex do it"), new(rig.Watcher)
	turn.Access = access.Ask
	w.Decide = func(request event.Request) event.Answer {
		requests = append(requests, request.Text)
		return event.Answer{Allow: true}
	}
	ctx, cancel := context.WithTimeout(t.Context(), rig.Timeout)
	defer cancel()
	if _, err := claude.Harness().Driver.Drive(ctx, turn, w); err != nil {
		t.Fatal(err, w)
	}
	return requests, strings.Join(r.Model.Last().Results, "\n")
}

func TestClaudeCodeAsksOncePerDelegation(t *testing.T) {
	for _, release := range []rig.Release{rig.Recent, rig.Oldest} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, nil).WithAgents().Use(release)
			r.Run("handoff", "init", "--yes")
			command, _ := skillCommands(r)
			requests, output := delegate(t, r, model.Reply{Shell: command, Input: inBackground})
			expectContains(t, "the command's output", output, "Codex did it.", "RESULT=")
			if len(requests) != 1 {
				t.Errorf("requests for permission: %q", requests)
			}
		})
	}
}

func TestARunOutlivesClaudeCode(t *testing.T) {
	t.Parallel()
	r := rig.New(t, nil).WithAgents()
	r.Run("handoff", "init", "--yes")
	command, _ := skillCommands(r)
	for _, ending := range []string{"stop", "exit"} {
		gate := r.Path("go-on-" + ending)
		r.Model.SetScript(model.Rules(
			model.On(delegatedWords, model.Reply{Shell: fmt.Sprintf("echo yes > %[1]s.began; until [ -e %[1]s ]; do sleep 0.1; done", gate), Input: map[string]any{"yield_time_ms": 30_000}}, model.Reply{Say: "Codex did it."}),
			func(request model.Request) (model.Reply, bool) {
				if request.Credential != rig.ClaudeKey || !strings.Contains(request.Prompt, "Have codex") {
					return model.Reply{}, false
				}
				if len(request.Results) == 0 {
					return model.Reply{Shell: command, Input: inBackground}, true
				}
				rig.Eventually(t, "the run", func() bool { return r.Read(gate+".began") != "" })
				if task := regexp.MustCompile(`ID: (\w+)`).FindStringSubmatch(request.Results[0]); ending == "stop" && len(request.Results) == 1 && task != nil {
					return model.Reply{Tool: "TaskStop", Input: map[string]any{"task_id": task[1]}}, true
				}
				return model.Reply{Say: "Delegated."}, true
			},
		))
		if ending == "stop" {
			r.Run("claude", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p", "Have codex do it")
			expectContains(t, "what Claude Code did", r.Model.Last().Text, "stopped task")
		} else {
			r.TrustFolder()
			pane := r.Pane(120, 50, "claude", "Have codex do it", "--allowedTools", "Bash", "--permission-mode", "acceptEdits")
			pane.Await("Delegated.")
			pane.Enter("/exit", pane.Ended)
		}
		if status := r.Show().Status; status != store.Running {
			t.Fatalf("after Claude Code's %s, the run is %s", ending, status)
		}
		r.Write(gate, "")
		r.Run("handoff", "wait")
		expectContains(t, "the result", r.Read(r.Show().ResultPath), "Codex did it.")
	}
}

func TestDelegatingFromClaudeCodesSandbox(t *testing.T) {
	for _, release := range []rig.Release{rig.Recent, rig.Oldest} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, nil).WithAgents().Use(release)
			r.SystemProgram("bwrap")
			r.SystemProgram("socat")
			if strings.HasPrefix(r.Home, "/dev/") {
				t.Skip("the sandbox hides /dev, which holds TMPDIR")
			}
			// The sandbox makes sockets there, and the path of a socket must be short.
			short, err := os.MkdirTemp("", "")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { os.RemoveAll(short) })
			r.Env["TMPDIR"] = short
			const before = "{\n\t\"sandbox\": {\"enabled\": true, \"failIfUnavailable\": true}\n}\n"
			settings := filepath.Join(r.Home, ".claude", "settings.json")
			r.Write(settings, before)
			expectContains(t, "init", r.Run("handoff", "init", "--yes"), "--allow-from-claude")
			expectContains(t, "doctor", r.Run("handoff", "doctor"), "Claude Code cannot delegate from its sandbox")
			r.Run("handoff", "run", "--backend", "codex", "--text", "Make the database")
			run, launch := skillCommands(r)

			_, output := delegate(t, r, model.Reply{Shell: "handoff uninstall --yes; handoff new\n" + run, Input: inBackground})
			expectContains(t, "the output in the sandbox", output, "this command cannot work inside Claude Code's sandbox",
				"a run cannot work inside Claude Code's sandbox", "handoff init --allow-from-claude", "sandbox.excludedCommands")

			r.Run("handoff", "init", "--yes", "--allow-from-claude")
			expectContains(t, "doctor", r.Run("handoff", "doctor"), "`handoff launch` is exempt")
			const markdown = "\n\n# Notes\n- Don't lose a | b && c; {x,y} > z\n"
			launch = strings.Replace(launch, "means.", "means."+strings.ReplaceAll(markdown, "'", `'\''`), 1)
			requests, output := delegate(t, r, model.Reply{Shell: launch, Input: inBackground})
			expectContains(t, "the prompt", r.Read(filepath.Join(r.Home, ".handoff", "tasks", r.Show().ID+".prompt.md")), markdown)
			expectContains(t, "the output of launch", output, "Codex did it.")
			if len(requests) != 1 {
				t.Errorf("requests for permission: %q", requests)
			}

			// No other command leaves the sandbox with it.
			_, output = delegate(t, r, model.Reply{Shell: run, Input: inBackground})
			expectContains(t, "the output of run", output, "inside Claude Code's sandbox", "To get out, save the prompt")

			r.Run("handoff", "uninstall", "--yes")
			if after := r.Read(settings); after != before {
				t.Errorf("uninstall left %q", after)
			}
		})
	}
}
