// Package demo shows handoff at work with no account and no agent.
//
// It runs this very binary in a temporary home and sample repository, so every
// line that it shows is real output. Only the agents are scripted.
package demo

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/text"
)

//go:embed config.yaml
var config []byte

// A scene is one command, and why it is run.
type scene struct {
	caption string
	args    []string
}

func story() []scene {
	return []scene{
		{"Delegate a task to another agent. Its answer comes back in one result file.",
			[]string{"run", "--backend", "reader", "--access", "read-only", "--text", "What is wrong with prices.txt?"}},
		{"Leave the fix unattended. The first backend hits its usage limit half-way, the fallback\ngoes on from a checkpoint, and handoff itself checks the work.",
			[]string{"run", "--backend", "first", "--fallback", "second", "--check", "git diff --check", "--slug", "fix-prices",
				"--text", "Give every price in euros, and note it in the README. Do not change any amount."}},
		{"The result says who did what, and what handoff observed for itself.", []string{"show"}},
		{"Switch the task to a third agent for a review. Nobody retells anything: this is what it gets.",
			[]string{"switch", "reviewer", "--mode", "review", "--dry-run"}},
		{"Now for real.", []string{"switch", "reviewer", "--mode", "review"}},
		{"Every run is on record.", []string{"list"}},
	}
}

// Run plays the demo to w, and removes all that it made.
func Run(ctx context.Context, w io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "handoff-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	s := stage{ctx, root}
	if err := s.set(); err != nil {
		return fmt.Errorf("make the sample repository: %w\nThe demo needs git.", err)
	}

	fmt.Fprintln(w, "The agents in this demo are scripted: no model is called, and no account is used.\n"+
		"Everything else is the real thing, in a temporary home that is removed afterwards.")
	for _, scene := range story() {
		fmt.Fprintf(w, "\n# %s\n$ handoff %s\n", strings.ReplaceAll(scene.caption, "\n", "\n# "), text.ShellLine(scene.args))
		cmd := s.command(self, scene.args...)
		cmd.Stdout, cmd.Stderr = w, w
		if err := cmd.Run(); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("handoff %s: %w", scene.args[0], err))
		}
	}
	_, err = fmt.Fprintln(w, "\nTo do this with your own agents, run `handoff init`.")
	return err
}

// A stage is the demo's home, which holds its repository.
type stage struct {
	ctx  context.Context
	root string
}

func (s stage) set() error {
	for name, content := range map[string][]byte{
		".handoff/config.yaml": config,
		".gitconfig":           []byte("[user]\nname = demo\nemail = demo@example.invalid\n"),
		"shop/README.md":       []byte("# Shop\n"),
		"shop/prices.txt":      []byte("tea 3\ncoffee 4 EUR\n"),
	} {
		if err := atomicfile.Write(filepath.Join(s.root, name), content); err != nil {
			return err
		}
	}
	return cmp.Or(s.command("git", "init", "-q").Run(), s.command("git", "add", ".").Run(), s.command("git", "commit", "-qm", "Open the shop").Run())
}

// command returns a program that sees nothing of the user's but PATH.
func (s stage) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, name, args...)
	cmd.Dir = filepath.Join(s.root, "shop")
	cmd.Env = []string{"HOME=" + s.root, "USERPROFILE=" + s.root, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}
