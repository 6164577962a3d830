package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/acpserver"
	"handoff/internal/frontend/codexui"
	"handoff/internal/frontend/hostserver"
	"handoff/internal/run"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Offer every backend to Codex's interfaces, to an editor, or to another machine"}
	cmd.AddCommand(a.serveCodexCommand(), a.serveACPCommand(), a.serveHostCommand())
	return cmd
}

func (a *app) serveHostCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "host",
		Short: "Take work from another machine's handoff, on standard input and output",
		Long: `Take work from another machine's handoff, on standard input and output. That handoff
starts this command by itself, through the ssh or the command in its hosts.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return hostserver.Serve(serverContext(), a.Service, version(), os.Stdin, os.Stdout)
		},
	}
}

func (a *app) serveACPCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, by ACP on standard input and output",
		Long: `Be an agent for Zed, JetBrains, Neovim or any other client of the Agent Client
Protocol. The backends are its models, and /switch moves a task between them.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return acpserver.Serve(serverContext(), a.Service, version(), os.Stdin, os.Stdout)
		},
	}
}

func (a *app) serveCodexCommand() *cobra.Command {
	var socket, program string
	cmd := &cobra.Command{
		Use:   "codex [-- CODEX-ARGS...]",
		Short: "Speak Codex's app-server protocol, in front of the real one",
		Long: `Speak Codex's app-server protocol on standard input and output, in front of the real
one. Every usable backend is added to its models, and the rest is relayed.

CODEX-ARGS replace app-server as the arguments of the real codex.`,
		Example: `  handoff serve codex --socket ~/.handoff/codex.sock
  codex --remote unix://$HOME/.handoff/codex.sock`,
		Args: argsAfterDashes,
		RunE: func(_ *cobra.Command, args []string) error {
			server, err := a.codexServer(program, args)
			if err != nil {
				return err
			}
			if socket == "" {
				return server.ServeStdio(serverContext(), os.Stdin, os.Stdout)
			}
			ctx := serverContext()
			listener, err := codexui.Listen(socket)
			if err != nil {
				return err
			}
			socket, _ = filepath.Abs(socket)
			fmt.Fprintf(os.Stderr, "Attach with: codex --remote unix://%s\n", socket)
			return server.Serve(ctx, listener)
		},
	}
	cmd.Flags().StringVar(&socket, "socket", "", "listen on a socket at `PATH`, which only you can use")
	cmd.Flags().StringVar(&program, "codex", "", "the real codex `PROGRAM` (default: the one on PATH)")
	return cmd
}

func (a *app) codexServer(program string, args []string) (*codexui.Server, error) {
	if len(args) == 0 {
		args = []string{"app-server"}
	}
	program, err := codexui.Find(program)
	return &codexui.Server{Service: a.Service, Program: program, Args: args, Log: os.Stderr}, err
}

// argsAfterDashes accepts arguments only after --.
func argsAfterDashes(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("%q must come after --, if it is meant for codex", args[0])
	}
	return nil
}

// serverContext returns a context that SIGINT, SIGTERM and SIGHUP cancel. It also
// catches SIGPIPE. A server then has time to stop its runs when its client or its
// terminal goes away.
func serverContext() context.Context {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, _ := signal.NotifyContext(run.Interruptible(), syscall.SIGHUP)
	return ctx
}
