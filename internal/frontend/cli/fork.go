package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/task"
)

func (a *app) forkCommand() *cobra.Command {
	var o dispatchOptions
	cmd := &cobra.Command{
		Use:               "fork [RUN] [FILE | - | --text WORDS...]",
		Short:             "Start a new task from a copy of another's session",
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.followUp(cmd, args, &o, task.Fork) },
	}
	a.backendFlag(cmd, &o.Backend, usedBackendHelp)
	dispatchFlags(cmd, &o)
	return cmd
}
