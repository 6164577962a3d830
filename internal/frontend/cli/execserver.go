package cli

import (
	"github.com/spf13/cobra"

	"handoff/internal/backend"
)

// execServerCommand returns the command by which a harness starts an editor's MCP server.
func execServerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    backend.ServerCommand + " SOCKET NAME",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		// It opens no home, because a harness may start it with almost no environment.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(_ *cobra.Command, args []string) error { return backend.ExecServer(args[0], args[1]) },
	}
}
