package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/task"
)

type diffOptions struct{ wholeTask, asJSON bool }

func (a *app) diffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:               "diff [RUN]",
		Short:             "Show what a run changed, as a patch",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), firstArg(args), o) },
	}
	cmd.Flags().BoolVar(&o.wholeTask, "task", false, "what its whole task changed")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) diff(ctx context.Context, selector string, o diffOptions) error {
	diff, err := task.FindDiff(ctx, a.Service, selector, o.wholeTask)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		changes, err := diff.Changes()
		if err != nil {
			return err
		}
		return printJSONList(changes)
	case !isTerminal(os.Stdout):
		return diff.Diff(os.Stdout)
	}
	var patch strings.Builder
	if err := diff.Diff(&patch); err != nil || patch.Len() == 0 {
		return err
	}
	return printText(patch.String())
}
