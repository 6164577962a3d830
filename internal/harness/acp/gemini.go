package acp

import (
	"context"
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
	return newHarness(harness.Harness{
		Type: "gemini", Title: "Gemini CLI", Command: []string{"gemini"},
		OwnKeys:      harness.OwnKeys{Vars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, Files: []string{"settings.json"}},
		Install:      "npm install -g @google/gemini-cli",
		LoginHint:    "Start `gemini` and log in, or set GEMINI_API_KEY.",
		ExportedVars: []string{"GEMINI_CLI"},
		Access: map[access.Level]harness.Confinement{
			access.ReadOnly:  {Summary: "Its edits and MCP tools are refused, and its shell runs only plain reading commands, unless an administrator's policy replaces handoff's; your hooks still run."},
			access.Ask:       {Summary: "Every edit, command and MCP tool waits for you."},
			access.Workspace: {Summary: "Its edit tools stay in the folder, but its shell is unconfined unless you turned its sandbox on."},
			access.Full:      {Summary: "Its shell runs unasked and unconfined, except what its own settings deny; its edit tools still stay in the folder."},
		},
		MCP: true, OpensWithoutMCP: true,
		Transcripts: gemini.Transcripts(),
		Opener: opener(func(p *turnConfig) {
			configureGemini(p, byAccess(p.Access, "default", "default", "auto_edit", "yolo"))
			p.rejectPromptOnResume()
			p.addFlag("--resume", p.Session)
			p.addFlag("--prompt-interactive", p.Prompt)
		}),
		Folders: func(env harness.Env) harness.Folders {
			return foldersWithSharedSkills(env, geminiHome(env), ".gemini/skills")
		},
	}, agent{
		configure: func(p *turnConfig) {
			p.addArgs("--acp")
			configureGemini(p, "default")
		},
		resolveOutcome: resolveGeminiOutcome,
	})
}

func geminiHome(env harness.Env) string {
	return filepath.Join(agentHome(env, "GEMINI_CLI_HOME"), ".gemini")
}

// configureGemini sets the turn's model and access. It uses an administrator policy,
// because only that overrides the user's policies.
func configureGemini(p *turnConfig, mode string) {
	p.addFlag("--model", p.Model)
	p.addFlag("--approval-mode", mode)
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
		p.addFlag("--admin-policy", p.writeFile("policy.toml", policy.String()))
	}
}

// geminiTranscriptWait is how long to wait for a finished command to appear in the
// transcript.
const geminiTranscriptWait = 2 * time.Second

// resolveGeminiOutcome reads a command's outcome from the transcript, the only place where
// Gemini records an exit code.
func resolveGeminiOutcome(ctx context.Context, env harness.Env, id string, command *event.Event) {
	reader, found := gemini.TranscriptsWithCallIDs(), false
	for deadline := time.Now().Add(geminiTranscriptWait); time.Now().Before(deadline); {
		if session, err := reader.Find(env, id); err == nil {
			_, _ = reader.Read(ctx, &session, func(e event.Event) { // after a read error, the outcome stays unknown
				if e.ID == command.ID && (e.Outcome != event.Unknown || e.Output != "") {
					command.Outcome, command.ExitCode, command.Output, found = e.Outcome, e.ExitCode, e.Output, true
				}
			})
		}
		if found {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}
