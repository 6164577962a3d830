package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/mcpserver"
	"handoff/internal/plumbing/home"
	"handoff/internal/run"
	"handoff/internal/service"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mcp", Short: "Give MCP servers to every harness"}
	cmd.AddCommand(append(a.serverCommands(), a.mcpServeCommand())...)
	return cmd
}

func (a *app) mcpServeCommand() *cobra.Command {
	var id, dir string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Let an agent read a checkpoint on demand, over MCP on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if dir != "" {
				a.Service = service.New(home.Dir(dir), warn)
			}
			return a.serveMCP(id)
		},
	}
	cmd.Flags().StringVar(&id, "checkpoint", "", "the `CHECKPOINT` to serve (default: the newest)")
	cmd.Flags().StringVar(&dir, "home", "", "the `DIR` to use in place of HANDOFF_HOME")
	return cmd
}

func (a *app) serveMCP(id string) error {
	if id == "" {
		headers, err := a.Checkpoints().List()
		if len(headers) == 0 {
			return cmp.Or(err, errors.New("there is no checkpoint to serve\nMake one with `handoff checkpoint create`."))
		}
		id = headers[0].ID
	}
	c, err := a.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	return mcpserver.Serve(run.Interruptible(), os.Stdin, os.Stdout, mcpserver.Options{Checkpoint: c, Store: a.Checkpoints(), Version: version()})
}
