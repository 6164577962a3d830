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

// Checkout returns the root of the source tree.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Install puts one of the checkout's pinned programs on PATH, with the Node that
// runs it; no other copy is ever run. Without it the test is skipped, or fails
// under CI=true.
func (r *Rig) Install(name string) {
	r.t.Helper()
	tools := filepath.Join(Checkout(), ".tools")
	program := existing(
		filepath.Join(tools, "agents", "node_modules", ".bin", name),
		filepath.Join(tools, "harnesses", name, "node_modules", ".bin", name),
	)
	if program == "" {
		r.missing(name + " is not installed in .tools: run `make test-harnesses`")
	}
	r.link(program)
	system, _ := exec.LookPath("node")
	for _, interpreter := range []string{
		existing(filepath.Join(tools, "node", "bin", "node"), system),
		existing(filepath.Join(filepath.Dir(program), "bun")),
	} {
		if interpreter != "" {
			r.link(interpreter)
		}
	}
}

// System returns the path of a program of the machine's, which is no agent.
func (r *Rig) System(name string) string {
	r.t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		r.missing(name + " is not installed")
	}
	return path
}

// missing skips a test that lacks a program, or fails it under CI=true.
func (r *Rig) missing(message string) {
	r.t.Helper()
	if os.Getenv("CI") == "true" {
		r.t.Fatal(message)
	}
	r.t.Skip(message)
}

// existing returns the first of paths that exists, or nothing.
func existing(paths ...string) string {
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

// Codex installs Codex and points it at the model through ~/.codex/config.toml,
// which ends inside the provider's table.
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

// build keeps the binary in an ignored folder, where go build can leave it alone
// while it is up to date.
var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(Checkout(), "bin", "e2e", "handoff")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/handoff")
	cmd.Dir = Checkout()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build handoff: %w\n%s", err, out)
	}
	return path, nil
})
