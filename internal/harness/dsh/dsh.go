// Package dsh drives DeepSeek Harness and reads its transcripts.
//
// Each turn is one dsh process. The driver uses ACP if the installed version supports
// it, and otherwise the web API on loopback. In both cases it writes a config patch
// for the turn. The patch loads a plugin that sets the access level, the model and the
// system prompt. DSH's own call for choosing a model is not used, because it also
// rewrites the user's settings.
//
// A transcript is an append-only log of records, with one zstd frame per write. The
// web API streams the same records, so one decoder handles both.
package dsh

import (
	"handoff/internal/access"
	"handoff/internal/harness"
)

const title = "DeepSeek Harness"

// Harness declares DSH.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:         "dsh",
		Title:        title,
		OwnKeys:      harness.OwnKeys{Vars: []string{"DEEPSEEK_API_KEY"}},
		Command:      []string{"dsh"},
		Install:      "npm install -g @deepseek-ai/dsh",
		LoginHint:    "Set DEEPSEEK_API_KEY, or enter a key in `dsh web`.",
		ExportedVars: []string{"DSH_SESSION_ID", "DSH_SESSION_JSONL", "DSH_SHELL", "DSH_WEB_URL"},
		SessionVar:   "DSH_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Sandboxed: true, Summary: "Commands can write no file, and tools that edit, your MCP tools among them, are refused; the network stays open."},
			access.Ask:       {Sandboxed: true, Summary: "Every edit and command waits for you, and then runs in the workspace sandbox unless you let it out."},
			access.Workspace: {Sandboxed: true, Summary: "Commands and edits can write only to the folder and temporary folders; the network stays open."},
			access.Full:      {Summary: "Nothing is confined or asked."},
		},
		Forks:       true,
		Effort:      true,
		MCP:         true,
		Driver:      driver{startLimit: harness.StartTimeout},
		Opener:      opener{},
		Transcripts: transcripts{},
		Models:      models,
		Folders:     folders,
		Hooks:       harness.PluginHooks{},
	}
}
