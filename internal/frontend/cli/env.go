package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) envCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print where handoff keeps its files",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return printJSON(map[string]string{"home": string(a.Home), "config": a.Home.Config(), "tasks": a.Home.Tasks(), "runs": a.Home.Runs()})
			}
			// Scripts for handoff-cli read these four lines in this order.
			_, err := fmt.Printf("config=%s\nbackend_types=(built in)\ntasks=%s\nruns=%s\n", a.Home.Config(), a.Home.Tasks(), a.Home.Runs())
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
