package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoff/e2e/model"
	"handoff/e2e/rig"
)

// initRig has both agents and handoff on PATH, and a backend for each agent.
func initRig(t *testing.T) *rig.Rig {
	r := rig.New(t, nil).Claude().Codex().Handoff()
	r.Write(filepath.Join(r.Home, ".handoff", "config.yaml"), fmt.Sprintf(`backends:
  deepseek: {type: claude, model: deepseek-v4-flash, env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_AUTH_TOKEN: dummy-deepseek-key}}
  codex: {type: codex, model: %s}
`, r.Model.URL, rig.CodexModel))
	return r
}

func hostClaude(r *rig.Rig, prompt string) string {
	return r.Run("claude", "-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill,Read")
}

func hostCodex(r *rig.Rig, prompt string) string {
	return r.Run("codex", "exec", "-s", "workspace-write", "-c", "approval_policy=never", prompt)
}

// firstMatch returns a pattern's first group in what the model was sent.
func firstMatch(pattern, text string) string {
	return append(regexp.MustCompile(pattern).FindStringSubmatch(text), "", "")[1]
}

func TestClaudeFollowsTheSkillToCodex(t *testing.T) {
	r := initRig(t)
	r.Run("handoff", "init", "-y")
	// The model runs only the command that it reads in the skill.
	r.Model.SetScript(model.Rules(
		model.On("The goal, the files", model.Reply{Write: &model.File{Path: "made.txt", Content: "by codex\n"}}, model.Reply{Say: "Codex made it."}),
		func(req model.Request) (model.Reply, bool) {
			command := firstMatch("(?s)```sh\n(\\S+ run --backend codex .*?)\n```", req.Text)
			switch result := firstMatch(`RESULT=(/\S+)`, req.Text); {
			case command == "":
				return model.Reply{Tool: "Skill", Input: map[string]any{"skill": "handoff-codex"}}, len(req.Results) == 0
			case result == "":
				return model.Reply{Shell: command}, len(req.Results) < 2
			case strings.Contains(req.Results[len(req.Results)-1], "RESULT="):
				return model.Reply{Shell: "cat " + result}, true
			}
			return model.Reply{Say: req.Results[len(req.Results)-1]}, true
		}))
	if answer := hostClaude(r, "have codex do this"); !strings.Contains(answer, "Codex made it.") || r.Read("made.txt") != "by codex\n" {
		t.Errorf("Claude Code answered %q, and the file holds %q", answer, r.Read("made.txt"))
	}
	for _, want := range []string{"交给 deepseek", "that's it for today", "切换到 X"} {
		if !strings.Contains(r.Model.Last().Text, want) {
			t.Errorf("the model was not offered the skill for %q", want)
		}
	}
}

func TestCodexSeesTheSkills(t *testing.T) {
	r := initRig(t)
	r.Run("handoff", "init", "-y")
	hostCodex(r, "$handoff-ds do this")
	for _, want := range []string{"handoff-ticket", "launch --backend deepseek --slug"} {
		if !strings.Contains(string(r.Model.Last().Body), want) {
			t.Errorf("the model was not sent %q", want)
		}
	}
}

func TestCodexsSubagentLaunchesDeepSeek(t *testing.T) {
	r := initRig(t)
	r.Write("prompt.md", "the inner task")
	r.Run("handoff", "init", "-y", "--allow-from-codex")
	r.Model.SetScript(model.Rules(
		model.On("the inner task", model.Reply{Say: "The inner answer."}),
		func(req model.Request) (model.Reply, bool) {
			command := firstMatch(`(?s)You only launch.*?(\S+ launch --backend deepseek) /absolute`, req.Text)
			if command == "" || len(req.Results) > 0 {
				return model.Reply{}, command != ""
			}
			return model.Reply{Shell: command + " prompt.md", Input: map[string]any{"yield_time_ms": 30000}}, true
		},
		model.On("delegate",
			model.Reply{Tool: "spawn_agent", Input: map[string]any{"agent_type": "handoff-ds", "task_name": "ds", "fork_turns": "none", "message": "PROMPT_FILE=prompt.md"}},
			model.Reply{Tool: "wait_agent", Input: map[string]any{"timeout_ms": 60000}})))
	r.Run("codex", "exec", "-m", codexCodeMode, "-s", "workspace-write", "-c", "approval_policy=never", "delegate")
	if runs := r.Run("handoff", "list", "--backend", "deepseek"); !strings.Contains(runs, "success") {
		t.Errorf("the runs are %s, and Codex heard %q", runs, r.Model.Last().Results)
	}
}

func TestLaunchAloneLeavesCodexsSandbox(t *testing.T) {
	r := initRig(t)
	r.Write("prompt.md", "the inner task")
	handoff := filepath.Join(r.Bin, "handoff")
	try := func(command string) string {
		r.Model.SetScript(model.Rules(
			model.On("the inner task", model.Reply{Say: "The inner answer."}),
			model.On("delegate", model.Reply{Shell: command, Input: map[string]any{"yield_time_ms": 30000}}, model.Reply{})))
		hostCodex(r, "delegate")
		return strings.Join(r.Model.Last().Results, "\n")
	}
	const confined = "cannot work inside Codex's sandbox"
	if out := try(handoff + " run prompt.md"); !strings.Contains(out, confined) || !strings.Contains(out, "init --allow-from-codex") {
		t.Errorf("a nested run printed %q", out)
	}
	r.Run("handoff", "init", "-y", "--allow-from-codex")
	if out := try(handoff + " launch --backend deepseek prompt.md"); !strings.Contains(out, "The inner answer.") {
		t.Errorf("launch printed %q", out)
	}
	for _, command := range []string{"%s run prompt.md", "HANDOFF_HOME=. %s launch prompt.md", "export HANDOFF_HOME=. && %s launch prompt.md", "%s launch $(echo prompt.md)", "cp README.md copy.md && %s launch prompt.md"} {
		if out := try(fmt.Sprintf(command, handoff)); !strings.Contains(out, confined) {
			t.Errorf("%s printed %q", command, out)
		}
	}
}

func TestCodexTrustsOnlyOurHooks(t *testing.T) {
	r := initRig(t)
	hooks := filepath.Join(r.Home, ".codex", "hooks.json")
	theirs := `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch theirs-ran"}]}]}}`
	r.Write(hooks, theirs)
	config := r.Read(codexConfig(r))
	r.Run("handoff", "init", "-y")
	if out := r.Run("handoff", "doctor"); !strings.Contains(out, "has not trusted") || r.Read(codexConfig(r)) != config {
		t.Errorf("without the flag, doctor printed:\n%s", out)
	}
	r.Run("handoff", "init", "-y", "--trust-codex-hooks")
	if out := r.Run("handoff", "doctor"); !strings.Contains(out, "hooks are trusted") {
		t.Errorf("with the flag, doctor printed:\n%s", out)
	}

	// A fake handoff records which hooks run. Then handoff is missing, which must not block
	// the agent.
	handoff := filepath.Join(r.Bin, "handoff")
	built, err := filepath.EvalSymlinks(handoff)
	if err != nil || os.Remove(handoff) != nil || os.WriteFile(handoff, []byte("#!/bin/sh\necho \"$*\" >> ours-ran\n"), 0o700) != nil {
		t.Fatal("cannot replace handoff", err)
	}
	hostCodex(r, "hello")
	hostClaude(r, "hello")
	if ran := r.Read("ours-ran"); !strings.Contains(ran, "hook codex") || !strings.Contains(ran, "hook claude") {
		t.Errorf("the hooks that ran: %q", ran)
	}
	if _, err := os.Stat(r.Path("theirs-ran")); err == nil {
		t.Error("the user's own hook was trusted too")
	}
	os.Remove(handoff)
	if answers := hostCodex(r, "hello") + hostClaude(r, "hello"); answers != "ok\nok\n" {
		t.Errorf("without handoff, the agents answered %q", answers)
	}

	config = strings.Split(r.Read(codexConfig(r)), "\n[hooks.state")[0]
	r.Run(built, "uninstall", "-y")
	if r.Read(hooks) != theirs || r.Read(codexConfig(r)) != config {
		t.Errorf("uninstall left:\n%s\n%s", r.Read(hooks), r.Read(codexConfig(r)))
	}
}
