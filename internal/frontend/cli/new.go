package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/setup"
	"handoff/internal/task"
)

type newOptions struct {
	backend, slug string
	write         bool
}

func (a *app) newCommand() *cobra.Command {
	var o newOptions
	cmd := &cobra.Command{
		Use:   "new",
		Short: "Reserve a run's id, and print the path for its prompt",
		Long:  "Reserve a run's id, and print the path for its prompt. `handoff run PATH` then keeps that id.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.reserve(o) },
	}
	a.backendFlag(cmd, &o.backend, "the `BACKEND` that will do the work")
	cmd.Flags().StringVar(&o.slug, "slug", "", "up to three `WORDS` for the run's id")
	cmd.Flags().BoolVar(&o.write, "write", false, "write standard input to the file")
	return cmd
}

func (a *app) reserve(o newOptions) (err error) {
	var prompt []byte
	if o.write {
		if isTerminal(os.Stdin) {
			return refusal.Errorf("--write reads the prompt from standard input\nPipe it in.")
		}
		prompt, err = text.ReadAll(os.Stdin, task.MaxPrompt)
		if err != nil {
			return refusal.Errorf("read the prompt: %w", err)
		}
	}
	path, err := task.Reserve(a.Service, o.backend, o.slug, prompt)
	if err != nil {
		return cmp.Or(setup.CheckSandbox(a.Home), err)
	}
	return printText(path)
}
