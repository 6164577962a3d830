package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

type diffOptions struct{ wholeTask, asJSON bool }

func (a *app) diffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:               "diff [RUN]",
		Short:             "Show what a run changed, as a patch",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.diff(optional(args), o) },
	}
	cmd.Flags().BoolVar(&o.wholeTask, "task", false, "what its whole task changed")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) diff(selector string, o diffOptions) error {
	span, err := a.Span(selector, o.wholeTask)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		changes, err := span.Changes()
		if err != nil {
			return err
		}
		return printJSONList(changes)
	case !isTerminal(os.Stdout):
		return span.Diff(os.Stdout)
	}
	var patch strings.Builder
	if err := span.Diff(&patch); err != nil || patch.Len() == 0 {
		return err
	}
	return printText(patch.String())
}
