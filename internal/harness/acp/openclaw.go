package acp

import (
	"context"

	"handoff/internal/access"
	"handoff/internal/event"
	"handoff/internal/harness"
)

// OpenClaw declares OpenClaw. Its ACP server is only a bridge to the gateway that
// the user runs, which has its own model, environment and rules.
func OpenClaw() *harness.Harness {
	gateway := harness.Confinement{Summary: "Only the gateway's own settings confine it, and it works in the gateway's workspace unless the model follows the folder that it is told."}
	return newHarness(harness.Harness{
		Type: "openclaw", Title: "OpenClaw", Command: []string{"openclaw"},
		Install:   "npm install -g openclaw",
		LoginHint: "Check the gateway's token and model with `openclaw doctor`.",
		Access:    map[access.Level]harness.Confinement{access.Workspace: gateway, access.Full: gateway},
		Effort:    true, FixedModel: true,
		Opener: opener(func(p *turnConfig) {
			p.addArgs("tui")
			if p.Session != "" {
				p.addFlag("--session", gatewayKey(p.Session))
			}
			p.addFlag("--thinking", p.Effort)
			p.addFlag("--message", p.Prompt)
		}),
		Folders: func(env harness.Env) harness.Folders {
			return foldersWithSharedSkills(env, agentHome(env, "OPENCLAW_STATE_DIR", ".openclaw"))
		},
	}, agent{
		configure: func(p *turnConfig) {
			p.addArgs("acp")
			if p.Session != "" { // without this, an unknown id starts a new session
				p.mustLoad, p.meta = true, object{"sessionKey": gatewayKey(p.Session), "requireExisting": true}
			}
		},
		detectFailure: func(_ context.Context, end turnEnd) error {
			if end.lastChunk != "" {
				return nil
			}
			// The bridge drops the error and reports a normal end of the turn.
			return &event.Failure{Kind: event.Other, Message: "OpenClaw ended the turn without an answer", Next: "See `openclaw logs` for the cause."}
		},
	})
}

// gatewayKey returns the gateway's name for a session of the bridge.
func gatewayKey(session string) string { return "acp-bridge:" + session }
