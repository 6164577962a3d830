package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/backend"
	"handoff/internal/store"
)

// A parsedFlag is a flag value that is set by a parse function.
type parsedFlag[T any] struct {
	to    *T
	name  string
	parse func(string) (T, error)
}

func (p parsedFlag[T]) String() string { return "" }
func (p parsedFlag[T]) Type() string   { return p.name }

func (p parsedFlag[T]) Set(s string) (err error) {
	*p.to, err = p.parse(s)
	return err
}

func durationFlag(cmd *cobra.Command, to *time.Duration, name, usage string) {
	cmd.Flags().Var(parsedFlag[time.Duration]{to, "TIME", parseDuration}, name, usage)
}

// parseDuration reads Go's durations, and also days ("30d") and seconds without a unit ("90").
func parseDuration(s string) (time.Duration, error) {
	s, unit := strings.ToLower(s), time.Duration(1)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		s, unit = days+"h", 24
	} else if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 || d*unit/unit != d {
		return 0, errors.New("give a time such as 90s, 10m, 2h or 30d")
	}
	return d * unit, nil
}

func completeFlag[T ~string](cmd *cobra.Command, name string, values []T) {
	var words []string
	for _, value := range values {
		words = append(words, string(value))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func (a *app) backendFlag(cmd *cobra.Command, to *string, usage string) {
	cmd.Flags().StringVar(to, "backend", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("backend", a.completeBackends))
}

func (a *app) completeBackends(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	backends, _ := backend.List(a.Service)
	var names []string
	for _, b := range backends {
		names = append(names, cobra.CompletionWithDesc(b.Name, cmp.Or(b.Description, b.Harness.Title)))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeRuns(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	runs, _ := a.Runs().List(store.Filter{Limit: 50})
	var ids []string
	for _, r := range runs {
		ids = append(ids, cobra.CompletionWithDesc(r.ID, r.Title))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
