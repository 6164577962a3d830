package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/event"
	"handoff/internal/frontend/tui"
	"handoff/internal/run"
	"handoff/internal/store"
)

func (a *app) tailCommand() *cobra.Command {
	var o viewOptions
	cmd := &cobra.Command{
		Use:               "tail [RUN]",
		Short:             "Follow a run's progress until it ends",
		Long:              "Follow a run's progress until it ends. With --json, print its events, one on each line.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.tail(cmd.Context(), firstArg(args), o) },
	}
	viewFlags(cmd, &o)
	return cmd
}

func (a *app) tail(ctx context.Context, selector string, o viewOptions) error {
	st, r, err := a.Runs().Find(selector)
	noRuns := selector == "" && errors.Is(err, store.ErrNoRun)
	switch {
	case noRuns && o.asJSON:
		return nil
	case noRuns:
		return printText("(no runs)")
	case err != nil:
		return err
	case o.fullScreen():
		return a.runTUI(ctx, r.ID, tui.Options{})
	case o.asJSON:
		lines := json.NewEncoder(os.Stdout)
		_, err := run.FollowEvents(run.Interruptible(), st, r, func(_ *store.Run, e event.Event) error { return lines.Encode(e) })
		return err
	}
	if _, err := run.Follow(run.Interruptible(), st, r, os.Stdout, a.verbose); err != nil {
		return err
	}
	return printText("RESULT=" + a.Home.Result(r.First()))
}
