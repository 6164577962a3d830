package cli

import (
	"context"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/handover"
	"handoff/internal/plumbing/heap"
)

const sourceHelp = `A SOURCE is a run's id, a checkpoint's id, a session's id or a transcript's path.
Left out, it is the session of the agent that runs this command, else the newest
session or run in this folder.`

func (a *app) briefCommand() *cobra.Command {
	var h handover.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "brief [SOURCE]",
		Short: "Print what the next agent needs to know of a session or task",
		Long: "Print what the next agent needs to know of a session or task. With --json, print\n" +
			"all that was read, redacted and not abridged.\n\n" + sourceHelp,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h.Source = firstArg(args)
			return a.brief(cmd.Context(), h, asJSON)
		},
	}
	briefFlags(cmd, &h)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) brief(ctx context.Context, h handover.Options, asJSON bool) error {
	heap.SetMinimum(readingHeap)
	if asJSON {
		report, err := handover.Report(ctx, a.Service, h.Source)
		if err != nil {
			return err
		}
		return printJSON(report)
	}
	b, err := handover.Brief(ctx, a.Service, h)
	if err != nil {
		return err
	}
	return printText(b.Text)
}

// briefFlags adds the flags that control a brief's content and size.
func briefFlags(cmd *cobra.Command, h *handover.Options) {
	checkpointFlags(cmd, h)
	cmd.Flags().Var(parsedFlag[int]{&h.Budget, "SIZE", brief.ParseBudget}, "budget", "the most that the brief may take (default 32KB)")
}

func checkpointFlags(cmd *cobra.Command, h *handover.Options) {
	addParts := func(list string) ([]checkpoint.Part, error) {
		parts, err := checkpoint.ParseParts(list)
		return append(h.Omit, parts...), err
	}
	cmd.Flags().Var(parsedFlag[checkpoint.Mode]{&h.Mode, "MODE", checkpoint.ParseMode}, "mode", "continue (the default), execute-plan, review or reanalyze")
	cmd.Flags().Var(parsedFlag[[]checkpoint.Part]{&h.Omit, "PARTS", addParts}, "omit", "leave out any of latest-answer, conversation, plan, evidence, files, errors")
	completeFlag(cmd, "mode", checkpoint.Modes())
	completeFlag(cmd, "omit", checkpoint.Parts())
}

// readingHeap is the memory that a command may fill with garbage while it reads a transcript.
const readingHeap = 48 << 20
