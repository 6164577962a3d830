package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/run"
	"handoff/internal/task"
)

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN...",
		Short:             "Stop runs, with their agents and commands",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, selectors []string) (failures error) {
			ctx := run.Interruptible()
			for _, selector := range selectors {
				r, err := task.Cancel(ctx, a.Service, selector)
				if err != nil {
					failures = errors.Join(failures, err)
					continue
				}
				fmt.Println(r.ID, r.Status)
			}
			return failures
		},
	}
}
