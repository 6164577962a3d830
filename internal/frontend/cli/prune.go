package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/chat"
	"handoff/internal/frontend/hook"
	"handoff/internal/task"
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
		Long:  "Remove the tasks whose runs all ended long ago, with their prompts, logs and results,\nand the compaction reminder's state of sessions that are as old.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.prune(cmd.Context(), o) },
	}
	cmd.Flags().Var(parsedFlag[time.Duration]{&o.age, "TIME", parseAge}, "older-than", "how long ago, with a unit (default 30d)")
	cmd.Flags().BoolVar(&o.dry, "dry-run", false, "only list what would be removed")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) prune(ctx context.Context, o pruneOptions) error {
	before := time.Now().Add(-o.age)
	runs, err := task.Prune(ctx, a.Service, before, o.dry)
	if err == nil && !o.dry {
		err = chat.Prune(a.Service, before)
	}
	sessions, hookErr := hook.Prune(a.Service, before, o.dry)
	err = cmp.Or(err, hookErr)
	if sessions > 0 && !o.asJSON {
		defer fmt.Printf("and the reminder state of %d session(s)\n", sessions)
	}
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

// parseAge is parseDuration without bare seconds: whoever writes 30 means days.
func parseAge(s string) (time.Duration, error) {
	if number, err := strconv.ParseFloat(s, 64); err == nil && number != 0 {
		return 0, fmt.Errorf("give a unit, such as %sd for days or %[1]sh for hours", s)
	}
	return parseDuration(s)
}
