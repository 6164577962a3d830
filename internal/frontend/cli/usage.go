package cli

import (
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

type usageOptions struct {
	since   time.Duration
	backend string
	asJSON  bool
}

func (a *app) usageCommand() *cobra.Command {
	var o usageOptions
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and cost by day and backend",
		Long: `Show tokens and cost by day and backend. Each cost names its sources: the
backend's price, the price table or the harness's figure. It is partial if some
runs' cost is unknown. The notional part was covered by a subscription.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.usage(o) },
	}
	durationFlag(cmd, &o.since, "since", "only this far back, such as 7d")
	a.backendFlag(cmd, &o.backend, "only this `BACKEND`")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) usage(o usageOptions) error {
	st, err := a.Store()
	if err != nil {
		return err
	}
	var since time.Time
	if o.since > 0 {
		since = time.Now().Add(-o.since)
	}
	days, err := st.Usage(since)
	days = slices.DeleteFunc(days, func(u store.Usage) bool { return o.backend != "" && u.Backend != o.backend })
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSONList(days)
	case len(days) == 0:
		return printText("(no runs)")
	}
	total := store.Usage{Day: "total"}
	for _, u := range days {
		total.Runs += u.Runs
		total.Tokens.Add(u.Tokens)
		total.Total.Add(u.Total)
	}
	rows := [][]string{{"DAY", "BACKEND", "RUNS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"}}
	for _, u := range append(days, total) {
		rows = append(rows, []string{u.Day, u.Backend, strconv.Itoa(u.Runs),
			text.FormatCount(u.Input), text.FormatCount(u.Output), text.FormatCount(u.CacheRead), text.FormatCount(u.CacheWrite), u.Format(u.Cost)})
	}
	return printTable(rows)
}
