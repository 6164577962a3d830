package acp

import (
	"fmt"
	"path/filepath"

	"github.com/tailscale/hujson"

	"handoff/internal/access"
	"handoff/internal/harness"
	"handoff/internal/harness/opencode"
	"handoff/internal/harness/plugin"
	"handoff/internal/plumbing/jsonl"
)

// OpenCode declares OpenCode.
func OpenCode() *harness.Harness {
	return newHarness(harness.Harness{
		Type: "opencode", Title: "OpenCode", Command: []string{"opencode"},
		PartialTokens: true,
		OwnKeys:       harness.OwnKeys{Vars: harness.ProviderKeys(), Files: []string{"opencode.json", "opencode.jsonc"}},
		Install:       "npm install -g opencode-ai",
		LoginHint:     "Run `opencode auth login`, or check the key that the backend uses.",
		ExportedVars:  []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT"},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has no subagents, its edits and MCP tools are refused, and its shell runs only plain reading commands; your plugins still run."},
			access.Ask:       {Summary: "Every edit, command and MCP tool waits for you, and it has no subagents."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless your OpenCode settings allow more, but its shell is unconfined."},
			access.Full:      unconfined(),
		},
		Forks: true, Effort: true, MCP: true,
		Transcripts: opencode.Transcripts(),
		Opener:      opener(openOpenCode),
		Folders: func(env harness.Env) harness.Folders {
			folders := foldersWithSharedSkills(env, filepath.Join(agentHome(env, "XDG_CONFIG_HOME", ".config"), "opencode"), ".opencode/skills", ".claude/skills")
			folders.Skills = append(folders.Skills, env.UserHome(".opencode", "skills"), env.UserHome(".claude", "skills"))
			folders.Files = []harness.File{plugin.File(plugin.OpenCode, "opencode", filepath.Join(folders.Home, "plugins", "handoff.js"))}
			return folders
		},
		Hooks: harness.PluginHooks{},
	}, agent{configure: func(p *turnConfig) {
		p.addArgs("acp")
		if mode := configureOpenCode(p, object{}); mode != "" {
			p.options = map[string]string{"mode": mode}
		}
	}})
}

// configureOpenCode merges config and the turn's options into OpenCode's settings, and
// returns the mode that the turn must use, if any. By default OpenCode never asks, and the
// last matching rule wins. handoff defines its own mode, because only that mode's rules
// are certain to come after all the user's rules.
func configureOpenCode(p *turnConfig, config object) (mode string) {
	if p.SystemPrompt != "" {
		config["instructions"], p.SystemPrompt = []any{p.writeFile("instructions.md", p.SystemPrompt)}, ""
	}
	config["experimental"] = object{"continue_loop_on_deny": true}
	if !p.Access.Exceeds(access.Ask) {
		// The keys are encoded in sorted order. An MCP tool is named SERVER_TOOL.
		rules := object{"*_*": "ask", "bash": "ask", "edit": "ask", "plan_enter": "deny", "plan_exit": "deny", "task": "deny"}
		for _, server := range p.MCP {
			if server.Trusted {
				rules[server.Name+"_*"] = "allow"
			}
		}
		mode = "handoff-" + string(p.Access)
		config["agent"] = object{mode: object{"mode": "primary", "permission": rules}}
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	merged := jsonl.Raw(p.encode(config))
	if given := p.Getenv(variable); given != "" {
		theirs, err := hujson.Standardize([]byte(given))
		if err != nil {
			p.setErr(fmt.Errorf("read %s: %w", variable, err))
		}
		merged = mergeJSON(theirs, merged)
	}
	p.setenv(variable, string(merged))
	return mode
}

// mergeJSON merges two JSON values. It merges objects by key and concatenates lists;
// otherwise top wins. A value that only one side has is copied unchanged, because the
// order of OpenCode's rules matters.
func mergeJSON(base, top jsonl.Raw) jsonl.Raw {
	var merged any
	switch {
	case base.Kind() == '[' && top.Kind() == '[':
		merged = append(jsonl.As[[]jsonl.Raw](base), jsonl.As[[]jsonl.Raw](top)...)
	case base.Kind() == '{' && top.Kind() == '{':
		members := jsonl.As[map[string]jsonl.Raw](base)
		for key, value := range jsonl.As[map[string]jsonl.Raw](top) {
			members[key] = mergeJSON(members[key], value)
		}
		merged = members
	default:
		return top
	}
	line, _ := jsonl.Encode(merged) // its parts were just decoded
	return line
}

func openOpenCode(p *turnConfig) {
	config, servers := object{}, object{}
	for _, server := range p.MCP {
		servers[server.Name] = object{"type": "local", "command": append([]string{server.Command}, server.Args...)}
		config["mcp"] = servers
	}
	p.addFlag("--agent", configureOpenCode(p, config))
	p.rejectPromptOnResume()
	p.addFlag("--session", p.Session)
	p.addFlag("--model", p.Model)
	p.addFlag("--prompt", p.Prompt)
	if p.Fork {
		p.addArgs("--fork")
	}
	if p.Access == access.Full {
		p.addArgs("--auto")
	}
}
