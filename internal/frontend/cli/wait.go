package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/run"
	"handoff/internal/store"
)

type waitOptions struct {
	any, asJSON bool
	timeout     time.Duration
}

func (a *app) waitCommand() *cobra.Command {
	var o waitOptions
	cmd := &cobra.Command{
		Use:   "wait [RUN...]",
		Short: "Wait for runs to end",
		Long: `Wait for runs to end, by default the newest. Prints each one's id, status and
RESULT= as it ends, and exits 0 if all of those succeeded.`,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.wait(args, o) },
	}
	cmd.Flags().BoolVar(&o.any, "any", false, "return when the first has ended")
	durationFlag(cmd, &o.timeout, "timeout", "give up waiting after this long; the runs go on")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) wait(selectors []string, o waitOptions) error {
	ctx := run.Interruptible()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("timed out after %v\nThe runs go on: wait again, or cancel them.", o.timeout))
		defer cancel()
	}
	if len(selectors) == 0 {
		selectors = []string{""}
	}
	type result struct {
		last *store.Run
		err  error
	}
	results := make(chan result, len(selectors))
	for _, selector := range selectors {
		st, r, err := a.Runs().Find(selector)
		if err != nil {
			return err
		}
		go func() {
			last, err := run.Wait(ctx, st, r)
			results <- result{last, err}
		}()
	}

	var ended []*store.Run
	var err error
	for range selectors {
		e := <-results
		if e.err != nil {
			err = e.err
			break
		}
		ended = append(ended, e.last)
		if !o.asJSON {
			fmt.Printf("%s %s\nRESULT=%s\n", e.last.First(), e.last.Status, a.Home.Result(e.last.First()))
		}
		if o.any {
			break
		}
	}
	if o.asJSON {
		err = cmp.Or(err, printJSONList(ended))
	}
	if err == nil && slices.ContainsFunc(ended, func(r *store.Run) bool { return r.Status != store.Success }) {
		return exitStatus(1)
	}
	return err
}
