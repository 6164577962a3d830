package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"handoff/internal/run"
	"handoff/internal/task"
)

func (a *app) applyCommand() *cobra.Command {
	var force, asJSON bool
	cmd := &cobra.Command{
		Use:   "apply RUN",
		Short: "Bring the changes in a task's worktree into your files",
		Long: `Bring the changes in a task's worktree into your files, merged with what you have
changed since: all of them or, on a conflict, none. Nothing is staged or committed.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.apply(cmd.Context(), args[0], force, asJSON) },
	}
	cmd.Flags().BoolVar(&force, "force", false, "also undo your uncommitted work where the agent undid it")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) apply(ctx context.Context, selector string, force, asJSON bool) error {
	changes, err := task.Apply(ctx, a.Service, selector, force)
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
		Short:             "Remove a task's worktree, and keep its work under a ref",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			advice, err := task.Discard(run.Interruptible(), a.Service, args[0])
			if advice == "" {
				return err
			}
			return errors.Join(printText("discarded\n"+advice), err)
		},
	}
}
