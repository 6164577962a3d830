package acp

import (
	"bytes"
	"context"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/harness/copilot"
	"handoff/internal/plumbing/jsonl"
)

// Copilot declares GitHub Copilot CLI.
func Copilot() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "copilot", Title: "Copilot CLI", Command: []string{"copilot"},
		OwnKeys:      harness.OwnKeys{Vars: []string{"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"}, Files: []string{"mcp-config.json"}},
		Install:      "npm install -g @github/copilot",
		LoginHint:    "Run `copilot login`, or check the key that the backend uses.",
		ExportedVars: []string{"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"},
		SessionVar:   "COPILOT_AGENT_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has only its tools for reading, searching and fetching, and no shell; your hooks still run."},
			access.Ask:       {Summary: "Edits and commands wait for you, unless they only read or you have told Copilot to allow them."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless you have told Copilot to allow more, but its shell is unconfined."},
			access.Full:      unconfined(),
		},
		Effort: true, MCP: true,
		Transcripts: copilot.Transcripts(),
		Opener: opener(func(p *turnConfig) {
			configureCopilot(p)
			p.addFlag("--resume", p.Session)
			p.addFlag("--interactive", p.Prompt)
			p.addArgs(strings.Fields(byAccess(p.Access, "", "", "--allow-tool=write", "--allow-all"))...)
		}),
		Hooks: copilotHooks{},
		Folders: func(env harness.Env) harness.Folders {
			folders := foldersWithSharedSkills(env, copilotHome(env), ".github/skills", ".claude/skills")
			folders.Files = []harness.File{{Path: filepath.Join(folders.Home, "hooks", "handoff.json"), Label: "hooks", Text: copilotHookFile}}
			return folders
		},
	}, agent{
		configure: func(p *turnConfig) {
			p.addArgs("--acp")
			configureCopilot(p)
			p.MCP, p.Effort = nil, ""
		},
		cumulativeUsage: true,
		inlineNotices:   true,
		detectFailure:   copilotFailure,
	})
}

func copilotHome(env harness.Env) string { return agentHome(env, "COPILOT_HOME", ".copilot") }

func configureCopilot(p *turnConfig) {
	p.addFlag("--model", p.Model)
	p.addFlag("--reasoning-effort", p.Effort)
	p.setenv("COPILOT_ALLOW_ALL", "false")
	readOnlyTools := []string{"view", "grep", "rg", "glob", "web_fetch", "skill"}
	if len(p.MCP) > 0 { // Copilot ignores stdio servers that are passed through ACP
		p.addFlag("--additional-mcp-config", "@"+writeMCPConfig(p, object{"type": "local", "tools": []string{"*"}}))
	}
	for _, server := range p.MCP {
		if server.Trusted {
			p.addFlag("--allow-tool", server.Name)
			readOnlyTools = append(readOnlyTools, server.Name)
		}
	}
	if p.Access == access.ReadOnly {
		p.addFlag("--available-tools", strings.Join(readOnlyTools, ","))
	}
}

// writeMCPConfig writes the turn's MCP servers to a file in the format that many agents
// read, and returns its path. It adds the fields of extra to each server.
func writeMCPConfig(p *turnConfig, extra object) string {
	servers := object{}
	for _, server := range p.MCP {
		entry := object{"command": server.Command, "args": append([]string{}, server.Args...)}
		maps.Copy(entry, extra)
		servers[server.Name] = entry
	}
	return p.writeFile("mcp.json", p.encode(object{"mcpServers": servers}))
}

// copilotFailure checks a last message that starts with "Error: ". It may be an error or a
// normal answer, and only the session's log shows which.
func copilotFailure(ctx context.Context, end turnEnd) error {
	message, hasErrorPrefix := strings.CutPrefix(end.lastChunk, "Error: ")
	if !hasErrorPrefix {
		return nil
	}
	var last struct {
		Type string `json:"type"`
		Data struct {
			Status int `json:"statusCode"`
		} `json:"data"`
	}
	path := filepath.Join(copilotHome(end.Getenv), "session-state", end.session, "events.jsonl")
	_ = jsonl.WithFile(ctx, path, func(r io.Reader) error { // without the log, the message is treated as an error
		_, err := jsonl.Records(r, func(record []byte) error {
			if bytes.Contains(record, []byte(`"type":"session.error"`)) || bytes.Contains(record, []byte(`"type":"assistant.message"`)) {
				last.Data.Status = 0
				return jsonl.Decode(record, &last)
			}
			return nil
		})
		return err
	})
	if last.Type == "assistant.message" {
		return nil
	}
	return harness.ProviderError{Status: last.Data.Status, Message: message}.Failure(time.Now())
}
