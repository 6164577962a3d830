package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/harness"
	"handoff/internal/plumbing/atomicfile"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/text"
)

// startSwitch starts `handoff switch` on the session, in a process that outlives the hook:
// in a new pane under tmux, and else in the background. It returns where the work goes on.
func (c call) startSwitch(target backend.Backend, readOnly bool) (string, error) {
	if err := target.Usable(); err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// A live folder without a lock is swept away after a while, if it is left behind.
	scratch := c.service.Home.Live(uuid.NewString())
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return "", err
	}
	command, name := []string{self, "switch", target.Name, "--from", c.source()}, target.Name
	if c.Event == harness.UsageLimited {
		command = append(command, "--unasked")
	}
	if readOnly {
		command = append(command, "--access", string(access.ReadOnly))
		name += c.pick(" (read-only, as this session is in plan mode)", "（本会话处于计划模式，因此只读）")
	}
	if os.Getenv("TMUX") != "" && target.Harness.Opener != nil && c.openPane(command, scratch) == nil {
		return fmt.Sprintf(c.pick("handoff: this session's work goes on with %s, in a new tmux pane.", "handoff: 本会话的工作已交给 %s，在新的 tmux 窗格中继续。"), name), nil
	}
	defer os.RemoveAll(scratch)
	id, err := c.startInBackground(command, scratch)
	switch {
	case err != nil:
		return "", err
	case id == "":
		return fmt.Sprintf(c.pick(
			"handoff: this session is being moved to %s, in the background. `handoff list` shows the run once it has begun.",
			"handoff: 正在后台把本会话交给 %s。运行开始后可在 `handoff list` 中看到。"), name), nil
	}
	return fmt.Sprintf(c.pick(
		"handoff: this session's work goes on with %s, in the background. Watch it with `handoff tail %s`. When it has ended, open it with `handoff open %[2]s`.",
		"handoff: 本会话的工作已交给 %s，在后台继续。用 `handoff tail %s` 查看进度，结束后用 `handoff open %[2]s` 打开。"), name, id), nil
}

// openPane runs a switch with --open beside the session's pane. A new pane has the tmux
// server's environment, so ours is passed in a private file, and not in arguments that any
// user can read. If the switch fails, the pane stays open on its error.
func (c call) openPane(command []string, scratch string) error {
	environment := filepath.Join(scratch, "environment")
	if err := os.WriteFile(environment, []byte(exportScript(os.Environ())), 0o600); err != nil {
		return err
	}
	const script = `. "$0/environment"; rm -r "$0"; "$@" || { echo 'Press Enter to close this pane.'; read -r _; }`
	args := []string{"split-window", "-h"}
	if pane := os.Getenv("TMUX_PANE"); pane != "" {
		args = append(args, "-t", pane)
	}
	if c.Event == harness.UsageLimited {
		args = append(args, "-d") // the person may be typing
	}
	cmd := exec.CommandContext(c.slowContext(), "tmux", slices.Concat(args, []string{"/bin/sh", "-c", script, scratch}, command, []string{"--open"})...)
	cmd.Dir = c.folder() // the pane starts there
	return cmd.Run()
}

// exportScript returns shell commands that set the variables in env, but for those that
// describe one pane.
func exportScript(env []string) string {
	var script strings.Builder
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if !slices.Contains([]string{"TMUX_PANE", "TERM", "COLUMNS", "LINES", "PWD"}, name) {
			// With `command`, a name that the shell refuses does not end the script.
			fmt.Fprintf(&script, "command export %s 2>/dev/null\n", text.ShellQuote(entry))
		}
	}
	return script.String()
}

// startInBackground runs a switch with --detach, and returns its run's id. It returns "" if
// the switch is still reading the session when the hook must answer.
func (c call) startInBackground(command []string, scratch string) (id string, err error) {
	output, err := os.Create(filepath.Join(scratch, "output")) // a pipe would break when the hook ends
	if err != nil {
		return "", err
	}
	defer output.Close()
	cmd := exec.Command(command[0], slices.Concat(command[1:], []string{"--detach", "--background"})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.folder(), output, output
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return "", err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	select {
	case <-c.slowContext().Done():
		return "", nil
	case err = <-done:
	}
	printed, _ := text.ReadFile(output.Name(), text.MB) // without it, the exit status is all there is
	if err != nil {
		return "", errors.New(cmp.Or(strings.TrimPrefix(printed, "handoff: "), err.Error()))
	}
	_, rest, _ := strings.Cut(printed, "RUN_ID=")
	id, _, _ = strings.Cut(rest, "\n")
	return id, nil
}

// folder returns the session's folder, or "" if that is gone.
func (c call) folder() string {
	if !atomicfile.Exists(c.Dir) {
		return ""
	}
	return c.Dir
}
