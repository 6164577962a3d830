package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/plumbing/home"
	"handoff/internal/setup"
)

func (a *app) uninstallCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove what init installed",
		Long:  "Remove what init installed. Files that you edited stay, as do your config and your runs.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := setup.PlanUninstall(a.Service)
			if err != nil {
				return err
			}
			return confirmAndApply(cmd, plan, yes, "Removed. Your config and runs are still in "+home.Abbreviate(string(a.Home))+".", "There is nothing to remove.")
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}
