package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/tui"
	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/search"
	"handoff/internal/store"
)

// defaultListLimit is how many runs the table shows without --limit or --all.
const defaultListLimit = 100

type listOptions struct {
	store.Filter
	viewOptions
	search                     string
	all, uuid, fullDir, follow bool
}

func (a *app) listCommand() *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{
		Use:               "list [RUN]",
		Aliases:           []string{"ls"},
		Short:             "List runs, newest first; on a terminal, watch and steer them",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.list(cmd.Context(), firstArg(args), o) },
	}
	flags := cmd.Flags()
	flags.Var(parsedFlag[store.Status]{&o.Status, "STATUS", parseStatus}, "status", "only runs that are queued, running, waiting, success, error or interrupted")
	completeFlag(cmd, "status", store.Statuses)
	a.backendFlag(cmd, &o.Backend, "only runs on this `BACKEND`")
	flags.Var(parsedFlag[string]{&o.Dir, "DIR", filepath.Abs}, "folder", "only runs in this folder or below it")
	flags.StringVar(&o.search, "search", "", "only runs that have all these `WORDS`")
	flags.IntVarP(&o.Limit, "limit", "n", 0, fmt.Sprintf("at most `N` runs (default: %d in a table, all in JSON)", defaultListLimit))
	flags.BoolVar(&o.all, "all", false, "every run, in a table too")
	flags.BoolVar(&o.uuid, "uuid", false, "show each run's session id")
	flags.BoolVar(&o.fullDir, "cwd", false, "show each folder's whole path")
	flags.BoolVar(&o.follow, "follow", false, "the same as tail")
	viewFlags(cmd, &o.viewOptions)
	return cmd
}

func parseStatus(s string) (store.Status, error) {
	status := store.Status(strings.ToLower(s))
	if !slices.Contains(store.Statuses, status) {
		return "", fmt.Errorf("use one of %v", store.Statuses)
	}
	return status, nil
}

func (a *app) list(ctx context.Context, selector string, o listOptions) error {
	switch {
	case o.follow:
		return a.tail(ctx, selector, o.viewOptions)
	case o.fullScreen() && o.Limit == 0 && !o.all && !o.uuid && !o.fullDir:
		return a.runTUI(ctx, selector, tui.Options{Filter: o.Filter, Words: o.search})
	}
	useDefaultLimit := o.Limit == 0 && !o.all && !o.asJSON
	if useDefaultLimit {
		o.Limit = defaultListLimit + 1
	}
	runs, err := a.findRuns(ctx, selector, o)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSONList(runs)
	case len(runs) == 0:
		return printText("(no runs)")
	case useDefaultLimit && len(runs) > defaultListLimit:
		runs = runs[:defaultListLimit]
		defer fmt.Fprintln(os.Stderr, "There are older runs: add --all, or narrow the list.")
	}
	return printRuns(runs, o)
}

func (a *app) findRuns(ctx context.Context, selector string, o listOptions) ([]*store.Run, error) {
	if selector == "" {
		f, err := search.Runs(ctx, a.Service, o.search, o.Filter)
		if err != nil {
			return nil, err
		}
		return a.Runs().List(f)
	}
	_, r, err := a.Runs().Find(selector)
	return []*store.Run{r}, err
}

func printRuns(runs []*store.Run, o listOptions) error {
	rows := [][]string{{"RUN", "DATE", "TOKENS", "CWD", "STATUS", "BACKEND", "PROMPT", "UUID"}}
	for _, r := range runs {
		dir, title := filepath.Base(r.Cwd), r.Title
		if o.fullDir {
			dir = home.Abbreviate(r.Cwd)
		}
		status := string(r.Status)
		if r.HostIsAway() {
			status += asOf(r.HostSeenAt)
		}
		if r.Pro {
			title = "[Pro] " + title
		}
		rows = append(rows, []string{r.ID, text.FormatTime(r.StartedAt), r.Usage.String(), dir, status, r.BackendAtHost(), text.Line(title, 80), cmp.Or(r.SessionID, r.UUID)})
	}
	if !o.uuid {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	return printTable(rows)
}

// asOf follows a state that was last known at a time, because its host is away.
func asOf(t time.Time) string { return " (as of " + text.FormatTime(t) + ")" }
