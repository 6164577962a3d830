package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

type pruneOptions struct {
	age         time.Duration
	dry, asJSON bool
}

func (a *app) pruneCommand() *cobra.Command {
	o := pruneOptions{age: 30 * 24 * time.Hour}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old tasks and their files",
		Long:  "Remove the tasks whose runs all ended long ago, with their prompts, logs and results.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.prune(o) },
	}
	durationFlag(cmd, &o.age, "older-than", "how long ago (default 30d)")
	cmd.Flags().BoolVar(&o.dry, "dry-run", false, "only list what would be removed")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) prune(o pruneOptions) error {
	runs, err := a.Prune(time.Now().Add(-o.age), o.dry)
	switch {
	case o.asJSON:
		return cmp.Or(err, printJSONList(runs))
	case o.dry:
		for _, r := range runs {
			fmt.Println(r.ID)
		}
		fmt.Printf("would remove %d run(s)\n", len(runs))
	default:
		fmt.Printf("removed %d run(s)\n", len(runs))
	}
	return err
}
