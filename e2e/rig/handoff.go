package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"handoff/internal/store"
)

// Both installs handoff, Claude Code and Codex, with the backends opus and codex.
func (r *Rig) Both() *Rig {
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

// Scripted adds to Both's backends: agent follows its prompt as a script, other repeats
// it, spent hits a limit and falls back on other, and absent is not installed.
func (r *Rig) Scripted() *Rig {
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

// Show returns a run as `handoff show` has it, by default the newest.
func (r *Rig) Show(selector ...string) (run store.Run) {
	r.t.Helper()
	check(r.t, json.Unmarshal([]byte(r.Run("handoff", append([]string{"show", "--json"}, selector...)...)), &run))
	return run
}
