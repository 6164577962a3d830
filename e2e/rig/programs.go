package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// The dummy credentials that the agents send to the model.
const (
	ClaudeKey = "dummy-claude-key"
	CodexKey  = "dummy-codex-key"
)

// CodexModel is a model for which Codex calls its tools as plain functions.
const CodexModel = "gpt-5.5"

// RepoRoot returns the root of the source tree.
func RepoRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Install puts a pinned program from .tools on PATH, along with the Node that runs it.
// No other copy is ever run. If the program is missing, the test is skipped, or fails
// under CI=true.
func (r *Rig) Install(name string) {
	r.t.Helper()
	tools := filepath.Join(RepoRoot(), ".tools")
	program := firstExisting(
		filepath.Join(tools, "agents", "node_modules", ".bin", name),
		filepath.Join(tools, "harnesses", name, "node_modules", ".bin", name),
	)
	if program == "" {
		r.skipOrFail(name + " is not installed in .tools: run `make test-harnesses`")
	}
	r.link(program)
	system, _ := exec.LookPath("node")
	for _, interpreter := range []string{
		firstExisting(filepath.Join(tools, "node", "bin", "node"), system),
		firstExisting(filepath.Join(filepath.Dir(program), "bun")),
	} {
		if interpreter != "" {
			r.link(interpreter)
		}
	}
}

// SystemProgram returns the path of a program installed on this machine, such as tmux.
// Do not use it for agents.
func (r *Rig) SystemProgram(name string) string {
	r.t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		r.skipOrFail(name + " is not installed")
	}
	return path
}

// skipOrFail skips a test that lacks a program, or fails it under CI=true.
func (r *Rig) skipOrFail(message string) {
	r.t.Helper()
	if os.Getenv("CI") == "true" {
		r.t.Fatal(message)
	}
	r.t.Skip(message)
}

// firstExisting returns the first of paths that exists, or "".
func firstExisting(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func (r *Rig) link(path string) {
	r.t.Helper()
	if err := os.Symlink(path, filepath.Join(r.Bin, filepath.Base(path))); !os.IsExist(err) {
		check(r.t, err)
	}
}

// Claude installs Claude Code and points it at the model through Env. A backend
// does not inherit the endpoint and key: its config must name them.
func (r *Rig) Claude() *Rig {
	r.t.Helper()
	r.Install("claude")
	r.Env["ANTHROPIC_BASE_URL"] = r.Model.URL
	r.Env["ANTHROPIC_API_KEY"] = ClaudeKey
	r.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	r.Env["DISABLE_AUTOUPDATER"] = "1"
	return r
}

// Codex installs Codex and points it at the model through ~/.codex/config.toml. The
// provider's table is last in that file, so appended keys go into it.
func (r *Rig) Codex() *Rig {
	r.t.Helper()
	r.Install("codex")
	r.Env["SCRIPTED_API_KEY"] = CodexKey
	r.Write(filepath.Join(r.Home, ".codex", "config.toml"), fmt.Sprintf(`model = %q
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
`, CodexModel, r.Model.URL))
	return r
}

// Handoff puts this checkout's handoff on PATH.
func (r *Rig) Handoff() *Rig {
	r.t.Helper()
	path, err := build()
	check(r.t, err)
	r.link(path)
	return r
}

// build builds handoff once. The binary stays in a git-ignored folder, so that go build
// can skip the work when it is up to date.
var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(RepoRoot(), "bin", "e2e", "handoff")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/handoff")
	cmd.Dir = RepoRoot()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build handoff: %w\n%s", err, out)
	}
	return path, nil
})
