package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"handoff/internal/store"
)

// WithAgents installs handoff, Claude Code and Codex, and configures the backends opus
// and codex.
func (r *Rig) WithAgents() *Rig {
	r.t.Helper()
	r.Claude().Codex().Handoff().Config(fmt.Sprintf(`backends:
  opus:
    type: claude
    model: sonnet
    env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: %q}
  codex:
    type: codex
    model: %s
`, r.Model.URL, ClaudeKey, CodexModel))
	return r
}

// WithScriptedBackends adds four backends to those of WithAgents. "agent" runs its
// prompt as a script, "other" echoes its prompt, "spent" hits a usage limit and falls
// back to "other", and "absent" is not installed.
func (r *Rig) WithScriptedBackends() *Rig {
	r.t.Helper()
	r.Config(r.Read(filepath.Join(r.Home, ".handoff", "config.yaml")) + `  agent: {type: scripted}
  other: {type: scripted, env: {SCRIPT: echo}}
  spent: {type: scripted, env: {SCRIPT: limit 1h}, fallback: [other]}
  absent: {type: claude, command: no-such-program}
`)
	return r
}

// Runs returns the history, oldest first.
func (r *Rig) Runs() (runs []store.Run) {
	r.t.Helper()
	check(r.t, json.Unmarshal([]byte(r.Run("handoff", "list", "--json")), &runs))
	slices.Reverse(runs)
	return runs
}

// Config writes handoff's config.
func (r *Rig) Config(yaml string) {
	r.t.Helper()
	r.Write(filepath.Join(r.Home, ".handoff", "config.yaml"), yaml)
}

// Show returns the run that `handoff show` prints, by default the newest.
func (r *Rig) Show(selector ...string) (run store.Run) {
	r.t.Helper()
	check(r.t, json.Unmarshal([]byte(r.Run("handoff", append([]string{"show", "--json"}, selector...)...)), &run))
	return run
}
