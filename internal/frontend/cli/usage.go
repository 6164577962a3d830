package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
	"handoff/internal/usage"
)

type usageOptions struct {
	usage.Request
	since  time.Duration
	asJSON bool
}

func (a *app) usageCommand() *cobra.Command {
	o := usageOptions{Request: usage.Request{By: []usage.Key{usage.Day, usage.Backend}}}
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens and cost by day and backend",
		Long: `Show the tokens and cost of handoff's runs, or with --sessions of every session of
every agent. Each cost names its sources: the backend's price, the price table or
the harness's figure. It is partial if some cost is unknown. The notional part was
covered by a subscription.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.usage(cmd.Context(), o) },
	}
	cmd.Flags().BoolVar(&o.Sessions, "sessions", false, "count all sessions, also those begun outside handoff")
	cmd.Flags().Var(parsedFlag[[]usage.Key]{&o.By, "KEYS", parseUsageKeys}, "by", "total by day, backend, model, project or task, or by several (default day,backend)")
	completeFlag(cmd, "by", usage.Keys)
	durationFlag(cmd, &o.since, "since", "only this far back, such as 7d")
	a.backendFlag(cmd, &o.Backend, "only this `BACKEND`")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func parseUsageKeys(list string) (keys []usage.Key, err error) {
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		key := usage.Key(strings.TrimSpace(name))
		if !slices.Contains(usage.Keys, key) {
			return nil, errors.New("use day, backend, model, project or task")
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (a *app) usage(ctx context.Context, o usageOptions) error {
	o.Since, o.Progress = sinceTime(o.since), indexProgress()
	totals, err := usage.Totals(ctx, a.Service, o.Request)
	counted := "runs"
	if o.Sessions {
		counted = "sessions"
	}
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSONList(totals)
	case len(totals) == 0:
		return printText("(no " + counted + ")")
	}
	var head []string
	for _, key := range o.By {
		head = append(head, strings.ToUpper(string(key)))
	}
	rows := [][]string{append(head, strings.ToUpper(counted), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST")}
	var total store.Usage
	for _, u := range totals {
		total.Add(u)
		var names []string
		for _, key := range o.By {
			names = append(names, cmp.Or(home.Abbreviate(*key.Of(&u.UsageGroup)), "-"))
		}
		rows = append(rows, append(names, usageCells(u)...))
	}
	last := slices.Concat([]string{"total"}, make([]string, len(o.By)-1), usageCells(total))
	if o.Sessions && (slices.Contains(o.By, usage.Day) || slices.Contains(o.By, usage.Model)) {
		last[len(o.By)] = "" // a session can be in several rows
	}
	return printTable(append(rows, last))
}

func usageCells(u store.Usage) []string {
	return []string{strconv.Itoa(u.Runs), text.FormatCount(u.Input), text.FormatCount(u.Output), text.FormatCount(u.CacheRead), text.FormatCount(u.CacheWrite), u.Format(u.Cost)}
}
