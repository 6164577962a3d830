package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/run"
	"handoff/internal/task"
)

func (a *app) cancelCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "cancel RUN...",
		Short:             "Stop runs, with their agents and commands",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, selectors []string) (failures error) {
			ctx, cancel := run.Interruptible(), task.Cancel
			if force {
				cancel = task.Abandon
			}
			for _, selector := range selectors {
				r, err := cancel(ctx, a.Service, selector)
				if err != nil {
					failures = errors.Join(failures, err)
					continue
				}
				fmt.Println(r.ID, r.Status)
			}
			return failures
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "end a run here even if its host is away; it may go on there")
	return cmd
}
