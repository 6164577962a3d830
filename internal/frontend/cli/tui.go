package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/frontend/tui"
)

// viewOptions choose between the terminal interface, plain text and JSON.
type viewOptions struct{ plain, asJSON bool }

func viewFlags(cmd *cobra.Command, o *viewOptions) {
	cmd.Flags().BoolVar(&o.plain, "plain", false, "print plain text, even on a terminal")
	jsonFlag(cmd, &o.asJSON)
}

func (o viewOptions) fullScreen() bool {
	return !o.plain && !o.asJSON && isTerminal(os.Stdin) && isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
}

// runTUI shows the terminal interface. If selector is not empty, it opens that run.
func (a *app) runTUI(ctx context.Context, selector string, o tui.Options) error {
	if _, err := a.Store(); err != nil {
		return err
	}
	if selector != "" {
		_, r, err := a.Runs().Find(selector)
		if err != nil {
			return err
		}
		o.Run = r
	}
	return tui.Run(ctx, a.Service, o)
}
