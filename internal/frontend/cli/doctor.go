package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/setup"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the backends and what init installed",
		Long:  "Check the config, the backends and what init installed, without calling a model.\nIt exits 1 if it finds an error; warnings alone exit 0.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := setup.Diagnose(cmd.Context(), a.Fresh(func(string) {})) // the warnings are among the findings
			if err := printFindings(findings, asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f setup.Finding) bool { return f.Status == setup.Error }) {
				return exitStatus(1)
			}
			return nil
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printFindings(findings []setup.Finding, asJSON bool) error {
	if asJSON {
		return printJSONList(findings)
	}
	var rows [][]string
	for _, f := range findings {
		rows = append(rows, []string{string(f.Status), f.Check, f.Detail})
		if f.Next != "" {
			rows = append(rows, []string{"", "", f.Next})
		}
	}
	return printTable(rows)
}
