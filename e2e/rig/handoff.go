package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"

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
