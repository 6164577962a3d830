package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/web"
	"handoff/internal/plumbing/proc"
	"handoff/internal/run"
)

type webOptions struct {
	port   uint16
	noOpen bool
}

func (a *app) webCommand() *cobra.Command {
	var o webOptions
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Watch and steer tasks in a browser",
		Long: `Watch and steer tasks in a browser. The first line of output is the link. It works
only on this machine, and whoever has it can start agents as you. Closing the page
or this command stops no run.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.serveWeb(o) },
	}
	cmd.Flags().Uint16Var(&o.port, "port", 0, "the `PORT` to listen on (default: any free one)")
	cmd.Flags().BoolVar(&o.noOpen, "no-open", false, "only print the link")
	return cmd
}

func (a *app) serveWeb(o webOptions) error {
	if _, err := a.Store(); err != nil {
		return err
	}
	ctx := run.Interruptible()
	server, err := web.Listen(a.Service, o.port)
	if err != nil {
		return err
	}
	fmt.Println(server.Link())
	fmt.Fprintln(os.Stderr, "Keep the link to yourself. Ctrl+C closes the page; runs go on.")
	if !o.noOpen {
		go openBrowser(server.OneTimeLink())
	}
	return server.Serve(ctx)
}

func openBrowser(link string) {
	opener := map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS]
	cmd := exec.Command(cmp.Or(opener, "xdg-open"), link)
	proc.Detach(cmd) // Ctrl+C is not meant for the browser
	if err := cmd.Start(); err != nil {
		warn(fmt.Sprintf("no browser was opened, so open the link yourself: %v", err))
		return
	}
	_ = cmd.Wait() // what an opener's exit code means differs by system
}
