package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/store"
	"handoff/internal/task"
)

type waitOptions struct {
	any, all, asJSON bool
	timeout          time.Duration
}

func (a *app) waitCommand() *cobra.Command {
	var o waitOptions
	cmd := &cobra.Command{
		Use:   "wait [RUN...]",
		Short: "Wait for runs to end",
		Long: `Wait for runs to end, by default the newest. Prints each one's id, status and
RESULT= as it ends, and exits 0 if all of those succeeded. A run that waits for
approval is named at once, on standard error.`,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.wait(args, o) },
	}
	cmd.Flags().BoolVar(&o.any, "any", false, "return when the first has ended")
	cmd.Flags().BoolVar(&o.all, "all", false, "wait for everything in progress")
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
	runs, err := a.runsToWaitFor(selectors, o.all)
	if err != nil {
		return err
	}
	st, err := a.Store()
	if err != nil {
		return err
	}
	type result struct {
		last *store.Run
		err  error
	}
	results := make(chan result, len(runs))
	for _, r := range runs {
		go func() {
			last, err := run.Wait(ctx, st, r)
			results <- result{last, err}
		}()
	}
	go run.WatchRequests(ctx, st, runs, func(r *store.Run) {
		fmt.Fprintf(os.Stderr, "%s is waiting for `handoff approve %[1]s` or `handoff deny %[1]s`: %s\n", r.ID, text.Line(r.Pending.String(), 300))
	})

	var ended []*store.Run
	for range runs {
		e := <-results
		if e.err != nil {
			err = e.err
			break
		}
		ended = append(ended, e.last)
		if e.last.State.Opened && e.last.Status == store.Success {
			a.Informf("%s only opened an interface, and handoff does not wait for the work in it", e.last.ID)
		}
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

func (a *app) runsToWaitFor(selectors []string, all bool) (runs []*store.Run, err error) {
	switch {
	case all && len(selectors) > 0:
		return nil, refusal.Errorf("--all waits for every run\nLeave it out, or name no run.")
	case all:
		return task.InProgress(a.Service)
	case len(selectors) == 0:
		selectors = []string{""}
	}
	for _, selector := range selectors {
		_, r, err := a.Runs().Find(selector)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}
