package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"handoff/internal/run"
	"handoff/internal/task"
)

func (a *app) compareCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compare RUN...",
		Short: "Set tasks side by side: check, review, lines changed, time, cost and answer",
		Long: `Set tasks side by side: check, review, lines changed, time, cost and answer. One
task of a run with several backends stands for all of them.`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, selectors []string) error {
			comparison, err := task.Compare(run.Interruptible(), a.Service, selectors)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(comparison)
			}
			return printText(comparison.String())
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// dispatchRivals is dispatch for several backends. It prints one RESULT=, for their
// comparison, and a RUN_ID= for each.
func (a *app) dispatchRivals(o *dispatchOptions, backends []string) error {
	ctx, err := a.beginDispatch(o)
	if err != nil {
		return err
	}
	runs, err := task.RunRivals(ctx, a.Service, o.Request, backends)
	if err != nil {
		return err
	}
	resultPath := run.ComparisonPath(a.Home, runs[0].Rivals)
	announce(resultPath, runs...)
	if o.detach {
		return nil
	}
	a.stderrFooter = "RESULT=" + resultPath + "\n"
	if _, err := a.follow(ctx, runs, o.Background); err != nil {
		return err
	}
	comparison, err := task.Compare(context.WithoutCancel(ctx), a.Service, runs[0].Rivals)
	if err != nil {
		return err
	}
	switch err := printText(comparison.String()); {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case !comparison.Succeeded():
		return errors.New("no backend succeeded\nThe result file has the details.")
	}
	return nil
}
