package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/event"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
)

// An exitStatus is an error that sets the exit code and prints nothing. A command
// returns it when it has already printed the reason.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// exitCode prints err and returns the exit code for it.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "handoff:", text.EscapeControls(event.Explain(err)))
	if refusal.Is(err) {
		return 2
	}
	if errors.Is(err, run.ErrInterrupted) {
		return 130
	}
	return 1
}

func warn(message string) { fmt.Fprintln(os.Stderr, "handoff: warning:", text.EscapeControls(message)) }

// refuseBadUsage makes cmd and all its subcommands return a refusal (exit code 2)
// for wrong arguments.
func refuseBadUsage(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return badUsage(cmd, check(cmd, args)) }
	}
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, needsSubcommand
	}
	for _, sub := range cmd.Commands() {
		refuseBadUsage(sub)
	}
}

func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.Join(cmd.Help(), exitStatus(2))
	}
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return refusal.Errorf("unknown command %q\nDid you mean `%s %s`?", args[0], cmd.CommandPath(), similar[0])
	}
	return badUsage(cmd, fmt.Errorf("unknown command %q", args[0]))
}

func badUsage(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return refusal.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath())
}
