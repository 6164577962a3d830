package acp

import (
	"cmp"
	"context"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

// Grok declares Grok, without its transcript reader. Package grok adds that, because it
// imports this package for the Decoder.
func Grok() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "grok", Title: "Grok", Command: []string{"grok"},
		OwnKeys:      harness.OwnKeys{Vars: []string{"XAI_API_KEY"}, Files: []string{"config.toml"}},
		Install:      "npm install -g @xai-official/grok",
		LoginHint:    "Run `grok login`, or check the key that the backend uses.",
		ExportedVars: []string{"GROK_SESSION_ID"},
		SessionVar:   "GROK_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "Its edits, subagents and MCP tools are refused, and its shell runs only plain reading commands; your hooks still run."},
			access.Ask:       {Summary: "Edits and commands wait for you, unless your Grok rules allow them or Grok thinks them safe, as it does `touch`."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless your Grok rules allow more, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      unconfined(),
		},
		Effort: true, MCP: true, OpensWithoutMCP: true,
		Opener: opener(openGrok),
		Folders: func(env harness.Env) harness.Folders {
			folders := foldersWithSharedSkills(env, agentHome(env, "GROK_HOME", ".grok"))
			folders.Skills, folders.ProjectSkills = append(folders.Skills, env.UserHome(".claude", "skills")), []string{".grok/skills"}
			return folders
		},
	}, agent{configure: configureGrok})
}

// configureGrok configures Grok's ACP server, which ignores the permission flags. Only a
// hook overrides the user's rules, so for read-only access the client registers itself as
// a hook.
func configureGrok(p *turnConfig) {
	p.addArgs("agent", "--no-leader") // a shared leader process has its own environment
	p.argsAfter = []string{"stdio"}
	p.meta = object{"yoloMode": false, "autoMode": false}
	if p.Access == access.ReadOnly {
		p.meta["x.ai/hooks"] = object{"PreToolUse": []object{{"hookCallbackIds": []string{"read-only"}, "timeout": 600}}}
	}
}

// grokHook allows a tool call only if it is read-only.
func (c *client) grokHook(params jsonrpc.Raw) jsonrpc.Reply {
	hook := jsonl.As[struct {
		Session string    `json:"sessionId"`
		ID      string    `json:"toolUseId"`
		Tool    string    `json:"toolName"`
		Input   jsonl.Raw `json:"toolInput"`
		Cut     bool      `json:"toolInputTruncated"`
	}](params)
	r := callUpdate{ID: hook.ID, Title: hook.Tool, RawInput: hook.Input}
	switch hook.Tool {
	case "read_file", "list_dir", "grep", "search_tool", "todo_write", "web_search", "web_fetch", "get_command_or_subagent_output":
		return func(context.Context) (any, error) { return object{}, nil }
	case "run_terminal_command":
		r.Kind = "execute"
	case "write", "search_replace":
		r.Kind = "edit"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := c.findCall(hook.Session, r)
	request, granted := asked.request(), !hook.Cut && c.allowedByLevel(asked)
	return func(ctx context.Context) (any, error) {
		if granted || c.ask(ctx, request, asked).Allow {
			return object{}, nil
		}
		return object{"decision": "deny", "systemMessage": "This run may only read."}, nil
	}
}

func (c *client) grokQuestions(params jsonrpc.Raw) jsonrpc.Reply {
	questions := jsonl.As[questionList](params).Questions
	return func(ctx context.Context) (any, error) {
		answers := object{}
		for _, q := range questions {
			answer := c.ask(ctx, q.request(), nil)
			if !answer.Allow {
				return object{"outcome": "cancelled"}, nil
			}
			answers[q.Question] = []string{cmp.Or(answer.Text, "yes")}
		}
		return object{"outcome": "accepted", "answers": answers}, nil
	}
}

func (c *client) grokPlan(params jsonrpc.Raw) jsonrpc.Reply {
	plan := jsonl.As[struct {
		Plan string `json:"planContent"`
	}](params).Plan
	return func(ctx context.Context) (any, error) {
		if answer := c.confirmPlan(ctx, plan); !answer.Allow {
			return object{"outcome": "cancelled", "feedback": answer.Text}, nil
		}
		return object{"outcome": "approved"}, nil
	}
}

func openGrok(p *turnConfig) {
	p.addFlag("--permission-mode", byAccess(p.Access, "default", "default", "acceptEdits", "bypassPermissions"))
	if p.Access == access.ReadOnly {
		p.addArgs("--deny=Bash", "--deny=Edit", "--deny=Write")
	}
	p.addFlag("--resume", p.Session)
	p.addFlag("--model", p.Model)
	p.addFlag("--reasoning-effort", p.Effort)
	p.addSystemPrompt("--rules")
	p.appendPrompt()
}
