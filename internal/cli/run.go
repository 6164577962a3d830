package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/store"
)

func (a *app) runCommand() *cobra.Command {
	var o dispatchOptions
	cmd := &cobra.Command{
		Use:   "run [FILE | - | --text WORDS...]",
		Short: "Give a task to another agent, and get one result file back",
		Long: `Give a task to another agent, and get one result file back.

RESULT= and RUN_ID= are printed at once. Progress goes to standard error, and the
answer ends standard output. Interrupting this command stops the agent; closing
its terminal leaves the run to finish.`,
		Example: `  handoff run --backend codex --text Add a test for the parser
  handoff run --detach --timeout 30m task.md`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readPrompt(cmd, args, &o.Request); err != nil {
				return err
			}
			return a.dispatch(&o, func() (*store.Run, error) { return a.Run(o.Request) })
		},
	}
	a.backendFlag(cmd, &o.Backend, "the `BACKEND` that does the work (default: the first in the config)")
	dispatchFlags(cmd, &o)
	return cmd
}
