package cli

import (
	"context"

	"github.com/spf13/cobra"

	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/task"
)

const usedBackendHelp = "a `BACKEND` that the task has used (default: the latest)"

func (a *app) resumeCommand() *cobra.Command {
	var o dispatchOptions
	cmd := &cobra.Command{
		Use:   "resume [RUN] [FILE | - | --text WORDS...]",
		Short: "Send a follow-up to a task",
		Long: `Send a follow-up to a task, by default the newest. It keeps the task's session,
access, model and folder, and waits for its turn behind any run in progress.
A prompt of the task that was never sent goes with it. Otherwise, on a terminal and
without a prompt, this is the same as open.`,
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			selector, sources := splitSelector(args)
			if hasPrompt(cmd, sources) {
				return a.followUp(cmd, args, &o, task.Resume)
			}
			if t, err := a.Runs().Task(selector); err != nil || t.Unsent() == nil {
				return a.runInteractive(task.Open(a.Service, selector, o.Request))
			}
			return a.dispatch(&o, func(ctx context.Context) (*store.Run, error) { return task.Resume(ctx, a.Service, selector, o.Request) })
		},
	}
	a.backendFlag(cmd, &o.Backend, usedBackendHelp)
	dispatchFlags(cmd, &o)
	return cmd
}

func (a *app) followUp(cmd *cobra.Command, args []string, o *dispatchOptions, start func(context.Context, *service.Service, string, task.Request) (*store.Run, error)) error {
	selector, sources := splitSelector(args)
	if err := readPrompt(cmd, sources, &o.Request); err != nil {
		return err
	}
	return a.dispatch(o, func(ctx context.Context) (*store.Run, error) { return start(ctx, a.Service, selector, o.Request) })
}

// splitSelector separates a run's selector from the sources of a prompt.
func splitSelector(args []string) (selector string, sources []string) {
	if len(args) == 0 || args[0] == "-" {
		return "", args
	}
	return args[0], args[1:]
}
