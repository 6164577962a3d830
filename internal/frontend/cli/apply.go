package cli

import (
	"context"

	"github.com/spf13/cobra"

	"handoff/internal/task"
)

func (a *app) applyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "apply RUN",
		Short: "Bring the changes in a task's worktree into your files",
		Long: `Bring the changes in a task's worktree into your files, merged with what you have
changed since: all of them or, on a conflict, none. Nothing is staged or committed.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.apply(cmd.Context(), args[0], asJSON) },
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) apply(ctx context.Context, selector string, asJSON bool) error {
	changes, err := task.Apply(ctx, a.Service, selector)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSONList(changes)
	case len(changes) == 0:
		return printText("(nothing to apply)")
	}
	var rows [][]string
	for _, change := range changes {
		rows = append(rows, []string{string(change.Kind), change.Path})
	}
	return printTable(rows)
}

func (a *app) discardCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "discard RUN",
		Short:             "Remove a task's worktree, with whatever has not been applied",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := task.Discard(a.Service, args[0]); err != nil {
				return err
			}
			return printText("discarded")
		},
	}
}
