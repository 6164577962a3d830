package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/harness/qwen"
)

// Qwen declares Qwen Code.
func Qwen() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "qwen", Title: "Qwen Code", Command: []string{"qwen"},
		OwnKeys:      harness.OwnKeys{Vars: []string{"OPENAI_API_KEY", "DASHSCOPE_API_KEY"}, Files: []string{"settings.json"}},
		Install:      "npm install -g @qwen-code/qwen-code",
		LoginHint:    "Start `qwen` and type /auth, or check the key that the backend uses.",
		ExportedVars: []string{"QWEN_CODE", "QWEN_CODE_SESSION_ID"},
		SessionVar:   "QWEN_CODE_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has no edit tools, shell or subagents; your hooks and the MCP tools that you allowed still run."},
			access.Ask:       {Summary: "Edits and commands wait for you, unless they only read or your Qwen Code rules allow them."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless your Qwen Code rules allow more, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      unconfined(),
		},
		MCP:         true,
		Transcripts: qwen.Transcripts(),
		Opener:      opener(openQwen),
		Hooks:       qwenHooks{},
		Folders: func(env harness.Env) harness.Folders {
			folders := foldersWithSharedSkills(env, agentHome(env, "QWEN_HOME", ".qwen"), ".qwen/skills")
			folders.Hooks = &harness.HookSettings{
				Path:   filepath.Join(folders.Home, "settings.json"),
				Events: []string{"SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "Stop", "StopFailure"},
			}
			return folders
		},
	}, agent{configure: func(p *turnConfig) {
		p.addArgs("--acp")
		configureQwen(p, "default")
		p.options = map[string]string{"mode": "default"} // a session remembers its mode
	}})
}

func configureQwen(p *turnConfig, mode string) {
	p.addFlag("--model", p.Model)
	p.addFlag("--approval-mode", mode)
	p.addSystemPrompt("--append-system-prompt")
	p.SystemPrompt = ""
	if p.Access == access.ReadOnly {
		p.addFlag("--exclude-tools", "run_shell_command,monitor,write_file,edit,notebook_edit,agent,enter_worktree,exit_worktree")
	}
}

func openQwen(p *turnConfig) {
	configureQwen(p, byAccess(p.Access, "default", "default", "auto-edit", "yolo"))
	p.addFlag("--resume", p.Session)
	p.addFlag("--prompt-interactive", p.Prompt)
	if len(p.MCP) > 0 {
		p.addFlag("--mcp-config", writeMCPConfig(p, nil))
	}
}

// askQwen answers the questions that Qwen Code sends as a permission request.
func (c *client) askQwen(ctx context.Context, r permissionRequest, questions []question) (any, error) {
	answers := object{}
	for i, q := range questions {
		answer := c.ask(ctx, q.request(), nil)
		if !answer.Allow {
			return r.choose("reject_once"), nil
		}
		answers[strconv.Itoa(i)] = cmp.Or(answer.Text, "yes")
	}
	reply := r.choose("allow_once")
	reply["answers"] = answers
	return reply, nil
}
