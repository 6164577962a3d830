package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/store"
	"handoff/internal/task"
)

func (a *app) runCommand() *cobra.Command {
	var o dispatchOptions
	var from handover.Options
	cmd := &cobra.Command{
		Use:   "run [FILE | - | --text WORDS...]",
		Short: "Give a task to another agent, and get one result file back",
		Long: `Give a task to another agent, and get one result file back.

RESULT= and RUN_ID= are printed at once. Progress goes to standard error, and the
answer ends standard output. Interrupting this command stops the agent; closing
its terminal leaves the run to finish.`,
		Example: `  handoff run --backend codex --text Add a test for the parser
  handoff run --detach --timeout 30m task.md
  handoff run --after 1,2 --check 'npm test' --review opus --attempts 3 --land wire.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readPrompt(cmd, args, &o.Request); err != nil {
				return err
			}
			if cmd.Flags().Changed("from") {
				o.From = &from
			} else if from.Mode != "" || from.Omit != nil || from.Budget != 0 {
				return refusal.Errorf("--mode, --omit and --budget shape a brief\nName its source with --from.")
			}
			if cmd.Flags().Changed("after") && len(o.After) == 0 {
				return refusal.Errorf("--after names no run\nGive runs as in --after 1,2.")
			}
			if strings.Contains(o.Backend, ",") {
				return a.dispatchRivals(&o, strings.Split(o.Backend, ","))
			}
			return a.dispatch(&o, func(ctx context.Context) (*store.Run, error) { return task.Run(ctx, a.Service, o.Request) })
		},
	}
	a.backendFlag(cmd, &o.Backend, "the `BACKEND` that does the work (default: the first in the config); with a,b,c each does it, to be compared")
	cmd.Flags().StringSliceVar(&o.After, "after", nil, "wait until the tasks of these `RUNS` have succeeded, and start from their work")
	cmd.Flags().StringVar(&from.Source, "from", "", "brief the agent on this `SOURCE`; . is the current session")
	briefFlags(cmd, &from)
	dispatchFlags(cmd, &o)
	return cmd
}
