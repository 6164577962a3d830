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
		// This replaces the root's PersistentPreRunE, so the user's home is never looked up.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(*cobra.Command, []string) error { return demo.Run(run.Interruptible(), os.Stdout) },
	}
}
