package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/task"
	"handoff/internal/transfer"
)

func (a *app) importCommand() *cobra.Command {
	var o task.ImportOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Make a task of an export, in a worktree of this clone",
		Long: `Make a task of what ` + "`handoff export`" + ` wrote, in a worktree of this clone. Your files
are not touched, and nothing is run. If the export is of a task that is here, it
joins that one. FILE may be - for standard input.`,
		Example: `  handoff import task.handoff && handoff switch codex`,
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.importTask(args[0], o, asJSON) },
	}
	cmd.Flags().BoolVar(&o.NewTask, "new-task", false, "make a new task, even if the export is of one that is here")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) importTask(path string, o task.ImportOptions, asJSON bool) error {
	from := os.Stdin
	if path != "-" {
		var err error
		if from, err = os.Open(path); err != nil {
			return err
		}
		defer from.Close()
	}
	if isTerminal(from) {
		return refusal.Errorf("an export cannot be typed\nGive its file, or send it through a pipe.")
	}
	if info, err := from.Stat(); err == nil && info.Size() > transfer.MaxSize {
		return transfer.ErrTooLarge
	}
	ctx := run.Interruptible()
	imported, err := task.Import(ctx, a.Service, interruptibleReader(ctx, from), o)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(imported)
	}
	summary := map[task.ImportOutcome]string{
		task.ImportCreated:   "imported as task %s, in %s",
		task.ImportJoined:    "joined task %s, in %s",
		task.ImportUnchanged: "task %s already has this export, in %s",
	}[imported.Outcome]
	fmt.Fprintln(os.Stderr, text.EscapeControls(fmt.Sprintf(summary, imported.Task, imported.Cwd)))
	fmt.Fprintf(os.Stderr, "Go on with `handoff switch BACKEND`, or see the work with `handoff diff %s --task`.\n", imported.Task)
	_, err = fmt.Printf("RUN_ID=%s\n", imported.ID)
	return err
}

// interruptibleReader returns a reader of r that fails when ctx ends, even if r is a silent pipe.
func interruptibleReader(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}
