package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/search"
)

type sessionsOptions struct {
	search      string
	all, asJSON bool
}

func (a *app) sessionsCommand() *cobra.Command {
	var o sessionsOptions
	cmd := &cobra.Command{
		Use:   "sessions [WORDS...]",
		Short: "List and search the agents' own sessions in this folder",
		Long:  "List the agents' own sessions in this folder, its subfolders and its worktrees,\nnewest first. Words are sought as `handoff search` seeks them.",
		RunE:  func(cmd *cobra.Command, words []string) error { return a.sessions(cmd.Context(), words, o) },
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "in every folder")
	cmd.Flags().StringVar(&o.search, "search", "", "the same as giving `WORDS`")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) sessions(ctx context.Context, words []string, o sessionsOptions) (err error) {
	q := search.Query{Words: strings.Join(append(words, o.search), " "), Progress: indexProgress()}
	if !o.all {
		if q.Folder, err = os.Getwd(); err != nil {
			return err
		}
	}
	const advice = "--all looks everywhere"
	answer, err := search.Sessions(ctx, a.Service, q)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		noteElsewhere(answer.Elsewhere, advice)
		return printJSONList(answer.Results)
	case len(answer.Results) == 0:
		return printText(noSessions(answer.Elsewhere, advice))
	}
	rows := [][]string{{"SESSION", "UPDATED", "HARNESS", "FOLDER", "TITLE"}}
	for _, s := range answer.Results {
		rows = append(rows, []string{s.ID, text.FormatTime(s.UpdatedAt), s.Harness, home.Abbreviate(s.Dir), text.Line(s.Title, 70)})
	}
	return printTable(rows)
}
