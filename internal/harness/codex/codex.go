// Package codex drives OpenAI's Codex and reads its transcripts.
//
// A turn is one `codex app-server` process that uses JSON-RPC. The driver opens a thread
// (Codex's word for a session), starts a turn, and translates the server's notifications
// until that turn completes. All options are sent in those messages, so none is in the
// argument list or in Codex's own config.
//
// A transcript, which Codex calls a rollout, records most things twice: once for the model
// and once for the user interface (UI). Which records exist depends on the version, so the
// reader uses the first record of each thing.
package codex

import (
	"time"

	"handoff/internal/access"
	"handoff/internal/harness"
)

// Harness declares Codex.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:      "codex",
		Title:     "Codex",
		Command:   []string{"codex"},
		Install:   "npm install -g @openai/codex",
		LoginHint: "Run `codex login`, or check the key that the backend uses.",
		// Keys are inherited, because Codex's config may name any variable as one.
		ClearedVars: []string{baseURLVar},
		ExportedVars: []string{
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_VERSION", "CODEX_CI",
			"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS",
			"CODEX_MANAGED_BY_NPM", "CODEX_MANAGED_PACKAGE_ROOT",
		},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly: {Sandboxed: true, Summary: "Commands and edits can write nothing and have no network, " +
				"even those that your Codex rules allow; your hooks and the MCP tools that you approved still run."},
			access.Ask: {Sandboxed: true, Summary: "Every edit and command waits for you, unless your Codex rules allow it; " +
				"one that you approve may leave the sandbox."},
			access.Workspace: {Sandboxed: true, Summary: "Commands and edits can write only to the folder (not its .git) and " +
				"temporary folders, with no network, unless your Codex config or rules allow more."},
			access.Full: {Summary: "Nothing is confined or asked."},
		},
		SlashCommands: []harness.SlashCommand{
			{Name: "compact", Summary: "Summarise the conversation to free up context", Maintenance: true},
		},
		MaxPrompt:   1 << 20,
		Forks:       true,
		Effort:      true,
		MCP:         true,
		Driver:      driver{startTimeout: harness.StartTimeout, outageTimeout: 2 * time.Minute},
		Opener:      opener{},
		Transcripts: transcripts{},
		Hooks:       hooks{},
		Models:      models,
		LoggedIn:    loggedIn,
		Accounts:    accounts(),
		Endpoint:    endpoint(),
		Retirement:  retirement,
		OwnKeys:     harness.OwnKeys{Vars: []string{"CODEX_API_KEY", "CODEX_ACCESS_TOKEN"}, Files: []string{"config.toml", "*.config.toml"}},
		Folders:     folders,
		Versions:    versions(),
		SessionVar:  "CODEX_THREAD_ID",
		InUse:       inUse,
		LegacyLog:   summarizeLegacyLog,
	}
}
