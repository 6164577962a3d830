// Package pi drives Pi and reads its transcripts, and those of Oh My Pi.
//
// Each turn is one `pi --mode rpc` process. Pi has no permission system and no
// sandbox, so the driver writes an extension for the turn. The extension checks each
// tool call, asks handoff for approval where needed, and adds the turn's MCP servers.
//
// A transcript is a tree of entries. The live branch is the path from the last entry
// to the root. The RPC streams the same messages as the transcript stores, so one
// decoder handles both.
package pi

import (
	"handoff/internal/access"
	"handoff/internal/harness"
)

// refusalPrefix starts the result of a tool call that our extension blocked.
const refusalPrefix = "Refused: "

// Harness declares Pi.
func Harness() *harness.Harness {
	return &harness.Harness{
		Type:         "pi",
		Title:        "Pi",
		OwnKeys:      harness.OwnKeys{Vars: harness.ProviderKeys(), Files: []string{"models.json"}},
		Command:      []string{"pi"},
		Install:      "npm install -g @earendil-works/pi-coding-agent",
		LoginHint:    "Run `pi` and type /login, or check the key that the backend uses.",
		ExportedVars: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"},
		SessionVar:   "PI_SESSION_ID",
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "It has no edit tools and none of your MCP tools, and its shell runs only plain reading commands; your extensions still run."},
			access.Ask:       {Summary: "Every tool that does more than read files waits for you; what you approve is not confined."},
			access.Workspace: {Summary: "Pi has no sandbox: edits and commands can reach all that you can."},
			access.Full:      {Summary: "Nothing is confined or asked."},
		},
		Forks:       true,
		Effort:      true,
		Efforts:     []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"},
		MCP:         true,
		Driver:      driver{startLimit: harness.StartTimeout},
		Opener:      opener{},
		Transcripts: transcripts{},
		Models:      models,
		LoggedIn:    loggedIn,
		Folders:     folders,
		Hooks:       harness.PluginHooks{},
	}
}
