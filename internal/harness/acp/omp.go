package acp

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/pi"
	"handoff/internal/harness/plugin"
	"handoff/internal/plumbing/jsonl"
	"handoff/internal/plumbing/jsonrpc"
)

//go:embed omp.js
var ompExtension string

// OhMyPi declares Oh My Pi.
func OhMyPi() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "omp", Title: "Oh My Pi", Command: []string{"omp"},
		OwnKeys:   harness.OwnKeys{Vars: harness.ProviderKeys(), Files: []string{"models.yml", "config.yml"}},
		Install:   "bun install -g @oh-my-pi/pi-coding-agent",
		LoginHint: "Start `omp` and type /login, or check the key that the backend uses.",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "Its edits, scripts and subagents are refused, and its shell runs only plain reading commands; your extensions and the MCP tools that you allowed still run."},
			access.Ask:       {Summary: "Every edit, command and subagent waits for you, but a subagent that you approve asks nothing more."},
			access.Workspace: {Summary: "Nothing is confined: it is the same as full."},
			access.Full:      unconfined(),
		},
		Forks: true, Effort: true, MCP: true, OpensWithoutMCP: true,
		Opener: opener(func(p *turnConfig) {
			configureOmp(p, "prompt")
			p.addFlag("--resume", p.Session)
			p.addFlag("--model", p.Model)
			p.addFlag("--thinking", p.Effort)
			p.appendPrompt()
		}),
		Folders: func(env harness.Env) harness.Folders {
			folders := foldersWithSharedSkills(env, pi.OhMyPiDir(env), ".omp/skills", ".claude/skills")
			folders.Files = []harness.File{plugin.File(plugin.Pi, "omp", filepath.Join(folders.Home, "extensions", "handoff.js"))}
			return folders
		},
		Transcripts: pi.OhMyPiTranscripts(),
		Hooks:       harness.PluginHooks{},
	}, agent{
		configure: func(p *turnConfig) {
			p.addArgs("acp")
			configureOmp(p, "allow") // over ACP, shell commands have a separate permission request
			p.addFlag("--extension", p.writeFile("ending.js", ompExtension))
		},
		detectFailure: ompFailure,
	})
}

// configureOmp sets the turn's access and system prompt. A rule for a tool overrides the
// approval mode, so each of the user's rules is overridden separately.
func configureOmp(p *turnConfig, shellRule string) {
	if p.SystemPrompt != "" {
		p.addFlag("--append-system-prompt", p.writeFile("instructions.md", p.SystemPrompt))
		p.SystemPrompt = ""
	}
	if p.Access.Exceeds(access.Ask) {
		p.addFlag("--approval-mode", "yolo")
		return
	}
	rules := object{"bash": shellRule}
	for _, tool := range []string{"write", "edit", "ast_edit", "notebook", "eval", "python", "task", "browser", "computer", "debug", "github"} {
		rules[tool] = "prompt"
	}
	p.addFlag("--approval-mode", "always-ask")
	p.addFlag("--config", p.writeFile("config.yml", p.encode(object{"tools": object{"approval": rules}})))
}

// ompApproval answers a request whose first line is "Allow tool: NAME", followed by the
// details. The request arrives before the call is reported.
func (c *client) ompApproval(message string) jsonrpc.Reply {
	head, detail, _ := strings.Cut(message, "\n")
	request := event.Request{Kind: event.UseTool, Tool: strings.TrimPrefix(head, "Allow tool: "), Text: detail}
	if request.Tool == "write" || request.Tool == "edit" {
		line, rest, _ := strings.Cut(detail, "\n")
		_, path, _ := strings.Cut(line, ": ")
		if device, ok := strings.CutPrefix(path, "xd://"); ok && request.Tool == "write" { // this is how Oh My Pi calls an MCP tool
			request.Tool, request.Text = device, rest
		} else {
			request = event.Request{Kind: event.EditFile, Text: cmp.Or(path, line), Detail: rest}
		}
	}
	granted := c.turn.Access.Exceeds(access.Ask) || slices.ContainsFunc(c.turn.MCP, func(server harness.MCPServer) bool {
		return server.Trusted && strings.HasPrefix(request.Tool, "mcp__"+server.Name+"_")
	})
	return func(ctx context.Context) (any, error) {
		verdict := "Deny"
		if granted || c.ask(ctx, request, nil).Allow {
			verdict = "Approve"
		}
		return object{"action": "accept", "content": object{"value": verdict}}, nil
	}
}

// ompDenial begins the result of a call that ompApproval refused.
const ompDenial = "Tool call denied by user"

func ompFailure(_ context.Context, end turnEnd) error {
	record, _ := os.ReadFile(filepath.Join(end.TempDir, "ending.json"))
	last := jsonl.As[struct {
		Reason  string `json:"stopReason"`
		Message string `json:"errorMessage"`
		Status  int    `json:"errorStatus"`
	}](record)
	if last.Reason != "error" {
		return nil
	}
	return harness.ProviderError{Status: last.Status, Message: cmp.Or(last.Message, end.answer)}.Failure(time.Now())
}
