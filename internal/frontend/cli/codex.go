package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/frontend/codexui"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
)

func (a *app) codexCommand() *cobra.Command {
	var backend, desktopApp string
	var desktop bool
	cmd := &cobra.Command{
		Use:   "codex [-- CODEX-ARGS...]",
		Short: "Use every backend from inside Codex's own interface",
		Long: `Start Codex's terminal interface with every usable backend in its /model picker.
Picking another, or sending @switch ` + chat.SwitchArguments + `, moves the task to it.`,
		Example: `  handoff codex --backend opus
  handoff codex -- resume --last`,
		Args: argsAfterDashes,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case desktop && backend != "":
				return refusal.Errorf("Codex Desktop chooses its own first model\nLeave --backend out, and pick the backend there.")
			case !desktop && desktopApp != "":
				return refusal.Errorf("--app names Codex Desktop\nAdd --desktop.")
			}
			server, err := a.codexServer("", nil)
			if err != nil {
				return err
			}
			if !desktop {
				return a.attachCodex(server, backend, args)
			}
			app, err := server.Desktop(desktopApp, args)
			if err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Starting Codex Desktop. If it is open already, quit it and run this again.")
			return runInForeground(app)
		},
	}
	a.backendFlag(cmd, &backend, "the `BACKEND` to begin with (default: Codex's own model)")
	cmd.Flags().BoolVar(&desktop, "desktop", false, "start Codex Desktop instead")
	cmd.Flags().StringVar(&desktopApp, "app", "", "the `PROGRAM` or bundle of Codex Desktop")
	return cmd
}

// attachCodex runs Codex's terminal interface, and serves it until it exits.
func (a *app) attachCodex(server *codexui.Server, backendName string, args []string) error {
	if backendName != "" {
		b, err := backend.Find(a.Service, backendName)
		if err != nil {
			return err
		}
		if err := b.Usable(); err != nil {
			return err
		}
		args = append([]string{"--model", codexui.Model(b.Name)}, args...)
	}
	dir, err := os.MkdirTemp("", "handoff")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "socket")
	listener, err := codexui.Listen(socket)
	if err != nil {
		return err
	}
	// Codex's interface uses the screen, so keep warnings until it exits.
	var warnings sync.Map
	server.Log, server.Service = io.Discard, service.New(a.Home, func(message string) { warnings.Store(message, nil) })
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, listener) }()
	err = runInForeground(proc.Command(server.Program, append([]string{"--remote", "unix://" + socket}, args...)...))
	stop()
	err = cmp.Or(<-served, err)
	for message := range warnings.Range {
		warn(fmt.Sprint(message))
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "That server has ended too. To come back, run `handoff codex -- resume`.")
	return nil
}
