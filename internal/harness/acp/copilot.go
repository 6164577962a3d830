package acp

import (
	"bytes"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/harness/copilot"
	"handoff/internal/plumbing/jsonl"
)

// Copilot declares GitHub Copilot CLI.
func Copilot() *harness.Harness {
	return declare(harness.Harness{
		Type: "copilot", Title: "Copilot CLI", Command: []string{"copilot"},
		Install:    "npm install -g @github/copilot",
		Login:      "Run `copilot login`, or check the key that the backend uses.",
		Exported:   []string{"COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"},
		SessionVar: "COPILOT_AGENT_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has only its tools for reading, searching and fetching, and no shell; your hooks still run."},
			access.Ask:       {Summary: "Edits and commands wait for you, unless they only read or you have told Copilot to allow them."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless you have told Copilot to allow more, but its shell is unconfined."},
			access.Full:      unconfined(),
		},
		Effort: true, MCP: true,
		Transcripts: copilot.Transcripts(),
		Opener: opener(func(p *plan) {
			configureCopilot(p)
			p.flag("--resume", p.Session)
			p.flag("--interactive", p.Prompt)
			p.args(strings.Fields(byAccess(p.Access, "", "", "--allow-tool=write", "--allow-all"))...)
		}),
		Hooks: copilotHooks{},
		Folders: func(env harness.Env) harness.Folders {
			folders := sharing(env, copilotHome(env), ".github/skills", ".claude/skills")
			folders.Files = []harness.File{{Path: filepath.Join(folders.Home, "hooks", "handoff.json"), What: "hooks", Text: copilotHookFile}}
			return folders
		},
	}, agent{
		serve: func(p *plan) {
			p.args("--acp")
			configureCopilot(p)
			p.MCP, p.Effort = nil, ""
		},
		runningUsage: true,
		notices:      true,
		failure:      copilotFailure,
	})
}

func copilotHome(env harness.Env) string { return homeIn(env, "COPILOT_HOME", ".copilot") }

func configureCopilot(p *plan) {
	p.flag("--model", p.Model)
	p.flag("--reasoning-effort", p.Effort)
	p.setenv("COPILOT_ALLOW_ALL", "false")
	readers := []string{"view", "grep", "rg", "glob", "web_fetch", "skill"}
	if len(p.MCP) > 0 { // it drops a stdio server that the protocol offers
		p.flag("--additional-mcp-config", "@"+serverFile(p, object{"type": "local", "tools": []string{"*"}}))
	}
	for _, server := range p.MCP {
		if server.Trusted {
			p.flag("--allow-tool", server.Name)
			readers = append(readers, server.Name)
		}
	}
	if p.Access == access.ReadOnly {
		p.flag("--available-tools", strings.Join(readers, ","))
	}
}

// serverFile writes the turn's MCP servers in the form that many agents read, each
// with the fields of extra.
func serverFile(p *plan, extra object) string {
	servers := object{}
	for _, server := range p.MCP {
		entry := object{"command": server.Command, "args": append([]string{}, server.Args...)}
		maps.Copy(entry, extra)
		servers[server.Name] = entry
	}
	return p.file("mcp.json", p.encode(object{"mcpServers": servers}))
}

// copilotFailure tells Copilot's "Error: …" from an answer that begins so, by the
// session's own log.
func copilotFailure(end ending) error {
	message, suspect := strings.CutPrefix(end.lastChunk, "Error: ")
	if !suspect {
		return nil
	}
	var last struct {
		Type string `json:"type"`
		Data struct {
			Status int `json:"statusCode"`
		} `json:"data"`
	}
	path := filepath.Join(copilotHome(end.Getenv), "session-state", end.session, "events.jsonl")
	_ = jsonl.WithFile(path, func(r io.Reader) error { // without the log, it is taken at its word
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
	return modelFailure(last.Data.Status, message)
}
