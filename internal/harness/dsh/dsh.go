// Package dsh drives DeepSeek Harness and reads its transcripts.
//
// A turn is one dsh process, spoken to in ACP where the installed version has it
// and otherwise through its web API on loopback. Either way a patch that is
// written for the turn loads a plugin, which sets the access level, the model and
// the system prompt: DSH's own call for choosing a model would also rewrite the
// user's settings.
//
// A transcript is an append-only log of records, packed in a zstd frame for each
// write. The web API streams the same records, so one decoder serves both.
package dsh

import (
	"handoff/internal/access"
	"handoff/internal/harness"
)

const title = "DeepSeek Harness"

// Harness declares DSH.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:       "dsh",
		Title:      title,
		Command:    []string{"dsh"},
		Install:    "npm install -g @deepseek-ai/dsh",
		Login:      "Set DEEPSEEK_API_KEY, or enter a key in `dsh web`.",
		Exported:   []string{"DSH_SESSION_ID", "DSH_SESSION_JSONL", "DSH_SHELL", "DSH_WEB_URL"},
		SessionVar: "DSH_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Sandboxed: true, Summary: "Commands can write no file, and tools that edit, your MCP tools among them, are refused; the network stays open."},
			access.Ask:       {Sandboxed: true, Summary: "Every edit and command waits for you, and then runs in the workspace sandbox unless you let it out."},
			access.Workspace: {Sandboxed: true, Summary: "Commands and edits can write only to the folder and temporary folders; the network stays open."},
			access.Full:      {Summary: "Nothing is confined or asked."},
		},
		Forks:       true,
		Effort:      true,
		MCP:         true,
		Driver:      driver{startLimit: harness.StartLimit},
		Opener:      opener{},
		Transcripts: transcripts{},
		Models:      models,
		Folders:     folders,
		Hooks:       harness.PluginHooks{},
	}
}
