package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/plumbing/text"
	"handoff/internal/session"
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
		Long:  "List the agents' own sessions in this folder, newest first. Words are sought in\neach one's title, id, folder and harness, and else in what the person typed.",
		RunE:  func(cmd *cobra.Command, words []string) error { return a.sessions(cmd.Context(), words, o) },
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "in every folder")
	cmd.Flags().StringVar(&o.search, "search", "", "the same as giving `WORDS`")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) sessions(ctx context.Context, words []string, o sessionsOptions) (err error) {
	var dir string
	if !o.all {
		if dir, err = os.Getwd(); err != nil {
			return err
		}
	}
	sessions, err := session.List(ctx, a.Service, dir, strings.Fields(strings.Join(append(words, o.search), " ")))
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return printJSONList(sessions)
	case len(sessions) == 0 && !o.all:
		return printText("(no sessions in this folder; --all looks everywhere)")
	case len(sessions) == 0:
		return printText("(no sessions)")
	}
	rows := [][]string{{"SESSION", "UPDATED", "HARNESS", "FOLDER", "TITLE"}}
	for _, s := range sessions {
		rows = append(rows, []string{s.ID, text.FormatTime(s.UpdatedAt), s.Harness, home.Abbreviate(s.Dir), text.Line(s.Title, 70)})
	}
	return printTable(rows)
}
