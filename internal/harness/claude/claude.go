// Package claude drives Claude Code and reads its transcripts.
//
// A turn is one `claude -p` process that uses stream-json for input and output. handoff
// writes the prompt and the answers to its requests, and reads records. A transcript holds
// nearly the same records, so one decoder turns both into events.
package claude

import (
	"handoff/internal/access"
	"handoff/internal/harness"
)

const harnessType = "claude"

// Harness declares Claude Code.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:        harnessType,
		Title:       "Claude Code",
		Command:     []string{"claude"},
		Install:     "npm install -g @anthropic-ai/claude-code",
		LoginHint:   "Check the backend's token, or run `claude auth login`. A key in your shell counts only if the backend's `env` names it, or it says `inherit_env: true`.",
		ClearedVars: providerVars(),
		ExportedVars: []string{
			"AI_AGENT", "CLAUDECODE", "CLAUDE_EFFORT", "CLAUDE_PID",
			"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
			"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_SESSION_ID",
		},
		SessionVar: "CLAUDE_CODE_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has no edit tools, subagents, hooks or MCP servers of its own, and its shell runs only plain reading commands such as grep and git diff."},
			access.Ask:       {Summary: "Edits and commands wait for an answer, unless they only read or your Claude Code settings allow them."},
			access.Workspace: {Summary: "Its edit tools stay in the folder unless your Claude Code settings allow more, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      {Summary: "Everything runs unasked and unconfined, except what your Claude Code settings deny."},
		},
		SlashCommands: []harness.SlashCommand{
			{Name: "compact", Summary: "Summarise the conversation to free up context", Argument: "what to keep", Maintenance: true},
			{Name: "context", Summary: "Show what fills the context window", Maintenance: true},
			{Name: "init", Summary: "Write a CLAUDE.md for this project", Argument: "what to cover"},
		},
		Forks: true, Effort: true, MCP: true,
		Efforts:     []string{"low", "medium", "high", "xhigh", "max"},
		Driver:      driver{},
		Opener:      driver{},
		Transcripts: transcripts{},
		Hooks:       hooks{},
		Models:      models,
		LoggedIn:    loggedIn,
		Accounts:    accounts(),
		Endpoint:    endpoint(),
		OwnKeys:     ownKeys(),
		Folders:     folders,
		Versions:    versions(),
		InUse:       inUse,
		LegacyLog:   summarizeLegacyLog,
	}
}
