package cli

import (
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/demo"
	"handoff/internal/run"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See handoff work, with scripted agents and no account",
		Args:  cobra.NoArgs,
		// The user's own home is not even looked for.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(*cobra.Command, []string) error { return demo.Run(run.Interruptible(), os.Stdout) },
	}
}
