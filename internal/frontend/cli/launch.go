package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/setup"
	"handoff/internal/store"
	"handoff/internal/task"
)

// launchCommand is the one command that a sandboxed agent may be allowed to run
// outside its sandbox. That permission also covers any flag that is added here.
func (a *app) launchCommand() *cobra.Command {
	var resume string
	o := dispatchOptions{Request: task.Request{MaxAccess: access.Workspace, NoProjectDefaults: true}}
	cmd := &cobra.Command{
		Use:   "launch [FILE]",
		Short: "Run a prompt file, for an agent inside a sandbox",
		Long: `Run a prompt file as run or resume does, with at most workspace access and no way
to name a command. It is the one command that init can let out of a sandbox.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			inline := cmd.Flags().Changed("prompt")
			if inline == (len(args) == 1) || slices.Contains(args, "-") || a.verbose {
				return refusal.Errorf("launch takes only a prompt file or --prompt, and --backend, --pro, --slug, --worktree, --background and --resume\nFor anything else, use `handoff run`.")
			}
			if !inline {
				if err := readPrompt(cmd, args, &o.Request); err != nil {
					return err
				}
			}
			if err := setup.ExtendPath(a.Home); err != nil {
				return err
			}
			return a.dispatch(&o, func(ctx context.Context) (*store.Run, error) {
				if cmd.Flags().Changed("resume") {
					return task.Resume(ctx, a.Service, resume, o.Request)
				}
				return task.Run(ctx, a.Service, o.Request)
			})
		},
	}
	a.backendFlag(cmd, &o.Backend, "the `BACKEND` that does the work")
	cmd.Flags().StringVar(&o.Prompt, "prompt", "", "the prompt's `TEXT`, instead of a file")
	cmd.Flags().BoolVar(&o.Pro, "pro", false, "use the backend's pro_model")
	cmd.Flags().StringVar(&o.Slug, "slug", "", "up to three `WORDS` for the run's id")
	cmd.Flags().BoolVar(&o.Worktree, "worktree", false, worktreeUsage)
	cmd.Flags().BoolVar(&o.Background, "background", false, backgroundUsage)
	cmd.Flags().StringVar(&resume, "resume", "", "follow up the task of this `RUN`")
	return cmd
}
