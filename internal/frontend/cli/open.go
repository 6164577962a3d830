package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/text"
	"handoff/internal/task"
)

func (a *app) openCommand() *cobra.Command {
	var req task.Request
	cmd := &cobra.Command{
		Use:               "open [RUN|SESSION]",
		Short:             "Open a task's session, or any other, in its harness's own interface",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.runInteractive(task.OpenRunOrSession(a.Service, firstArg(args), req))
		},
	}
	a.backendFlag(cmd, &req.Backend, "a `BACKEND` that the task has used, or one of the session's harness (default: the latest)")
	sessionFlags(cmd, &req)
	return cmd
}

// runInteractive runs a harness's own interface on the terminal, and returns its
// exit status. This process keeps running only so that it can then remove the
// files that hold the backend's token.
func (a *app) runInteractive(ui *task.Interactive, err error) error {
	if err != nil {
		return err
	}
	defer ui.Close()
	if a.verbose {
		fmt.Fprintln(os.Stderr, "CMD:", text.Line(ui.Cmd.String(), 4000))
	}
	return runInForeground(ui.Cmd)
}

// runInForeground runs cmd on this process's streams, and returns its exit status.
func runInForeground(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// The terminal sends Ctrl-C to the child directly. Other signals must be forwarded.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	forwarded := make(chan os.Signal, 1)
	signal.Notify(forwarded, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for sig := range forwarded {
			_ = cmd.Process.Signal(sig) // it may have ended
		}
	}()
	err := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if !exit.Exited() {
			return exitStatus(130)
		}
		return exitStatus(exit.ExitCode())
	}
	return err
}
