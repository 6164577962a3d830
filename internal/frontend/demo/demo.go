// Package demo demonstrates handoff with no account and no agent.
//
// It runs the current binary in a temporary home and sample repository, so every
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

// A step is one command of the demo, with a caption that explains it and any step after it
// that has none.
type step struct {
	caption string
	args    []string
}

func steps() []step {
	return []step{
		{"Delegate a task to another agent. Its answer comes back in one result file.",
			[]string{"run", "--backend", "reader", "--access", "read-only", "--text", "What is wrong with prices.txt?"}},
		{"Leave the fix unattended. The first backend hits its usage limit half-way, the fallback\ngoes on from a checkpoint, and handoff itself checks the work.",
			[]string{"run", "--backend", "first", "--fallback", "second", "--check", "git diff --check", "--slug", "fix-prices",
				"--text", "Give every price in euros, and note it in the README. Do not change any amount."}},
		{"The result says who did what, and what handoff observed for itself.", []string{"show"}},
		{"Switch the task to a third agent for a review. Nobody retells anything: this is what it gets.",
			[]string{"switch", "reviewer", "--mode", "review", "--dry-run"}},
		{"Now for real.", []string{"switch", "reviewer", "--mode", "review"}},
		{"Hand over a day's work. Two tasks run side by side, each in a worktree of its own.",
			[]string{"run", "--worktree", "--detach", "--backend", "stock", "--slug", "stock", "--text", "List the stock."}},
		{"", []string{"run", "--worktree", "--detach", "--backend", "hours", "--slug", "hours", "--text", "List the opening hours."}},
		{"A third waits for both, and starts from their work. It is checked, and another agent reviews it.",
			[]string{"run", "--after", "5,6", "--backend", "sign", "--check", "test -s sign.txt", "--review", "reviewer", "--slug", "sign", "--text", "Make a sign of both."}},
		{"The status says what is left to do.", []string{"status"}},
		{"Landing the third lands all three, as commits. With --land, it would have done that by itself.", []string{"land", "7"}},
		{"Every run is on record.", []string{"list"}},
	}
}

// Run runs the demo, writes its output to w, and removes the files that it made.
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
	home := tempHome{ctx, root}
	if err := home.createRepository(); err != nil {
		return fmt.Errorf("make the sample repository: %w\nThe demo needs git.", err)
	}

	fmt.Fprintln(w, "The agents in this demo are scripted: no model is called, and no account is used.\n"+
		"Everything else is the real thing, in a temporary home that is removed afterwards.")
	for _, step := range steps() {
		if step.caption != "" {
			fmt.Fprintf(w, "\n# %s\n", strings.ReplaceAll(step.caption, "\n", "\n# "))
		}
		fmt.Fprintf(w, "$ handoff %s\n", text.ShellLine(step.args))
		cmd := home.command(self, step.args...)
		cmd.Stdout, cmd.Stderr = w, w
		if err := cmd.Run(); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("handoff %s: %w", step.args[0], err))
		}
	}
	_, err = fmt.Fprintln(w, "\nTo do this with your own agents, run `handoff init`.")
	return err
}

// A tempHome is the demo's home folder. It holds the sample repository.
type tempHome struct {
	ctx  context.Context
	root string
}

func (h tempHome) createRepository() error {
	for name, content := range map[string][]byte{
		".handoff/config.yaml": config,
		".gitconfig":           []byte("[user]\nname = demo\nemail = demo@example.invalid\n"),
		"shop/README.md":       []byte("# Shop\n"),
		"shop/prices.txt":      []byte("tea 3\ncoffee 4 EUR\n"),
	} {
		if err := atomicfile.Write(filepath.Join(h.root, name), content); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init", "-qb", "main"}, {"add", "."}, {"commit", "-qm", "Open the shop"}} {
		if err := h.command("git", args...).Run(); err != nil {
			return err
		}
	}
	return nil
}

// command returns a command that gets only PATH from the user's environment.
func (h tempHome) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.ctx, name, args...)
	cmd.Dir = filepath.Join(h.root, "shop")
	cmd.Env = []string{"HOME=" + h.root, "USERPROFILE=" + h.root, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}
