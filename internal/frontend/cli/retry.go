package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
	"handoff/internal/task"
)

type retryOptions struct{ all, detach, background bool }

func (a *app) retryCommand() *cobra.Command {
	var o retryOptions
	cmd := &cobra.Command{
		Use:   "retry [RUN... | --all]",
		Short: "Restart tasks that failed or were stopped, with their prompt and policy",
		Long: `Restart tasks from their stored jobs, with the same check, review and other policy.
A prompt that was never sent is sent whole, and a half-done run resumes its session.
The tasks that could not begin because of these wait for them again.`,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.retry(args, o) },
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "every task that a restart or a crash stopped")
	cmd.Flags().BoolVar(&o.detach, "detach", false, "return once the runs have their ids")
	cmd.Flags().BoolVar(&o.background, "background", false, backgroundUsage)
	return cmd
}

func (a *app) retry(selectors []string, o retryOptions) (err error) {
	if o.all == (len(selectors) > 0) {
		return refusal.Errorf("give the runs to restart, or --all\n`handoff status` shows what has failed.")
	}
	ctx, err := a.beginDispatch(new(dispatchOptions))
	if err != nil {
		return err
	}
	var runs []*store.Run
	if o.all {
		runs, err = task.RetryStopped(ctx, a.Service, o.background)
	} else {
		runs, err = task.Retry(ctx, a.Service, selectors, o.background)
	}
	if runs == nil && err == nil {
		fmt.Fprintln(os.Stderr, "No task was stopped by a restart or a crash.")
	}
	for _, r := range runs {
		announce(r.ResultPath, r)
	}
	if o.detach || runs == nil {
		return err
	}
	return errors.Join(err, a.report(ctx, runs, o.background))
}
