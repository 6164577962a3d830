package acp

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/harness/gemini"
)

// Gemini declares Gemini CLI.
func Gemini() *harness.Harness {
	return declare(harness.Harness{
		Type: "gemini", Title: "Gemini CLI", Command: []string{"gemini"},
		Install:  "npm install -g @google/gemini-cli",
		Login:    "Start `gemini` and log in, or set GEMINI_API_KEY.",
		Exported: []string{"GEMINI_CLI"},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "Its edits and MCP tools are refused, and its shell runs only plain reading commands, unless an administrator's policy replaces handoff's; your hooks still run."},
			access.Ask:       {Summary: "Every edit, command and MCP tool waits for you."},
			access.Workspace: {Summary: "Its edit tools stay in the folder, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      {Summary: "Its shell runs unasked and unconfined, except what its own settings deny; its edit tools still stay in the folder."},
		},
		MCP: true, OpensWithoutMCP: true,
		Transcripts: gemini.Transcripts(),
		Opener: opener(func(p *plan) {
			configureGemini(p, byAccess(p.Access, "default", "default", "auto_edit", "yolo"))
			p.sessionOrPrompt()
			p.flag("--resume", p.Session)
			p.flag("--prompt-interactive", p.Prompt)
		}),
		Folders: func(env harness.Env) harness.Folders { return sharing(env, geminiHome(env), ".gemini/skills") },
	}, agent{
		serve: func(p *plan) {
			p.args("--acp")
			configureGemini(p, "default")
		},
		settle: settleGemini,
	})
}

func geminiHome(env harness.Env) string {
	return filepath.Join(homeIn(env, "GEMINI_CLI_HOME"), ".gemini")
}

// configureGemini sets the turn's model and access. Only a policy of the
// administrator's tier beats the user's own.
func configureGemini(p *plan, mode string) {
	p.flag("--model", p.Model)
	p.flag("--approval-mode", mode)
	var policy strings.Builder
	rule := func(match, decision string, priority int) {
		fmt.Fprintf(&policy, "[[rule]]\n%s\ndecision = %q\npriority = %d\n", match, decision, priority)
	}
	if !p.Access.Exceeds(access.Ask) {
		rule(`toolName = ["run_shell_command", "write_file", "replace", "save_memory"]`, "ask_user", 900)
		rule("toolName = \"*\"\nmcpName = \"*\"", "ask_user", 900)
	}
	for _, server := range p.MCP {
		if server.Trusted {
			rule(fmt.Sprintf("toolName = \"*\"\nmcpName = %q", server.Name), "allow", 950)
		}
	}
	if policy.Len() > 0 {
		p.flag("--admin-policy", p.file("policy.toml", policy.String()))
	}
}

// geminiLag is how long the transcript may take to catch up with the protocol.
const geminiLag = 2 * time.Second

// settleGemini takes a command's end from the transcript, which is the only place
// where Gemini gives an exit code.
func settleGemini(env harness.Env, id string, command *event.Event) {
	reader, found := gemini.WithIDs(), false
	for deadline := time.Now().Add(geminiLag); !found && time.Now().Before(deadline); {
		if session, err := reader.Find(env, id); err == nil {
			_, _ = reader.Read(&session, func(e event.Event) { // what cannot be read stays unknown
				if e.ID == command.ID && (e.Outcome != event.Unknown || e.Output != "") {
					command.Outcome, command.ExitCode, command.Output, found = e.Outcome, e.ExitCode, e.Output, true
				}
			})
		}
		if !found {
			time.Sleep(20 * time.Millisecond)
		}
	}
}
