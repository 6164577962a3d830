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

// browse shows the terminal interface, with the run that a selector names in detail.
func (a *app) browse(ctx context.Context, selector string, o tui.Options) error {
	_, err := a.Store()
	if err == nil && selector != "" {
		_, o.Run, err = a.Runs().Find(selector)
	}
	if err != nil {
		return err
	}
	return tui.Run(ctx, a.Service, o)
}
