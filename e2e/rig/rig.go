// Package rig sets up real agents for a test, isolated from the user who runs it. Each
// test gets a temporary home, a clean environment, dummy keys, and a scripted model as
// the only server that the agents can reach.
package rig

import (
	"crypto/rand"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/e2e/model"
	"handoff/internal/access"
	"handoff/internal/harness"
)

// Timeout is how long a test waits for something that should happen.
const Timeout = 90 * time.Second

// A Rig is one test's isolated environment.
type Rig struct {
	Model *model.Server
	Home  string
	Dir   string            // a git repository with one commit, of README.md
	Bin   string            // the first folder on PATH
	Env   map[string]string // the whole environment; a test may change it

	t testing.TB
}

// New returns a rig whose model follows script. No agent is on its PATH until a method
// such as Claude puts it there.
func New(t testing.TB, script model.Script) *Rig {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	r := &Rig{t: t, Model: model.Start(t, script), Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "project"), Bin: filepath.Join(root, "bin")}
	r.Env = map[string]string{
		"HOME": r.Home, "TMPDIR": filepath.Join(root, "tmp"), "PATH": r.Bin + ":/usr/bin:/bin",
		"LANG": "C.UTF-8", "TERM": "xterm-256color", "SHELL": "/bin/bash",
		"DO_NOT_TRACK": "1", "GIT_CONFIG_NOSYSTEM": "1",
	}
	// The model server is also set as the proxy. It rejects proxy requests, which blocks
	// other network traffic.
	for name, value := range map[string]string{"HTTP_PROXY": r.Model.URL, "HTTPS_PROXY": r.Model.URL, "NO_PROXY": "127.0.0.1,localhost"} {
		r.Env[name], r.Env[strings.ToLower(name)] = value, value
	}
	check(t, os.Mkdir(r.Bin, 0o700))
	check(t, os.Mkdir(r.Env["TMPDIR"], 0o700))
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n")
	r.Write("README.md", "# Sample\n")
	r.Run("git", "init", "-q", "-b", "main")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-q", "-m", "Start")
	return r
}

// Environ returns Env as a list of NAME=value strings.
func (r *Rig) Environ() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		env = append(env, name+"="+r.Env[name])
	}
	return env
}

// Getenv looks a variable up in Env.
func (r *Rig) Getenv(name string) string { return r.Env[name] }

// Command returns a command that runs a program from the rig's PATH in Dir. It is
// killed when the test ends.
func (r *Rig) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), r.find(name), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.Environ(), 20*time.Second
	return cmd
}

func (r *Rig) find(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	for _, dir := range filepath.SplitList(r.Env["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return filepath.Join(r.Bin, name)
}

// Run runs a command that must succeed, and returns its standard output.
func (r *Rig) Run(name string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s %q: %v\n%s%s", name, args, err, out, &stderr)
	}
	return string(out)
}

// Turn returns the first turn of a new session, to pass to a driver. It has workspace
// access and a copy of the current Env.
func (r *Rig) Turn(program, prompt string) harness.Turn {
	mark := "RIG_TURN=" + rand.Text()
	launch := harness.Launch{Command: []string{r.find(program)}, Env: append(r.Environ(), mark), Dir: r.Dir, TempDir: r.t.TempDir(), EnvMarker: mark}
	return harness.Turn{Launch: launch, Prompt: prompt, Access: access.Workspace}
}

// Path resolves a path against Dir.
func (r *Rig) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

// Write writes a file, and creates its parent folders.
func (r *Rig) Write(path, content string) {
	r.t.Helper()
	check(r.t, os.MkdirAll(filepath.Dir(r.Path(path)), 0o700))
	check(r.t, os.WriteFile(r.Path(path), []byte(content), 0o600))
}

// Read returns a file's content, or "" if it is missing.
func (r *Rig) Read(path string) string {
	data, _ := os.ReadFile(r.Path(path))
	return string(data)
}

// Eventually waits for a condition, and fails the test after Timeout.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
