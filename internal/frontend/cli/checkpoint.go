package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/handover"
	"handoff/internal/plumbing/text"
)

func (a *app) checkpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Keep and read redacted records of sessions and tasks"}
	var h handover.Options
	var asJSON bool
	create := &cobra.Command{
		Use:   "create [SOURCE]",
		Short: "Save a checkpoint, and print its id",
		Long:  "Save a checkpoint, and print its id.\n\n" + sourceHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h.Source = cmp.Or(firstArg(args), h.Source)
			return a.createCheckpoint(cmd.Context(), h, asJSON)
		},
	}
	create.Flags().StringVar(&h.Source, "from", "", "the same as giving a `SOURCE`")
	create.Flags().StringVar(&h.Note, "note", "", "a `NOTE` for whoever takes over")
	checkpointFlags(create, &h)
	cmd.AddCommand(create, &cobra.Command{
		Use:   "list",
		Short: "List checkpoints, newest first",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.listCheckpoints(asJSON) },
	}, &cobra.Command{
		Use:   "show CHECKPOINT",
		Short: "Print all that a checkpoint holds",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.showCheckpoint(args[0], asJSON) },
	}, &cobra.Command{
		Use:   "verify CHECKPOINT",
		Short: "Check a checkpoint against its hash, and say how the workspace has moved",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.verifyCheckpoint(cmd.Context(), args[0], asJSON)
		},
	})
	for _, sub := range cmd.Commands() {
		jsonFlag(sub, &asJSON)
	}
	return cmd
}

func (a *app) createCheckpoint(ctx context.Context, h handover.Options, asJSON bool) error {
	c, err := handover.Checkpoint(ctx, a.Service, h)
	if err != nil {
		return err
	}
	if err := a.Checkpoints().Save(c); err != nil {
		return err
	}
	if asJSON {
		return printJSON(c.Header)
	}
	return printText(c.ID)
}

func (a *app) listCheckpoints(asJSON bool) error {
	headers, err := a.Checkpoints().List()
	if asJSON {
		return errors.Join(err, printJSONList(headers))
	}
	if len(headers) == 0 {
		return errors.Join(err, printText("(no checkpoints)"))
	}
	rows := [][]string{{"CHECKPOINT", "DATE", "TASK", "FROM", "TO", "MODE", "TITLE"}}
	for _, h := range headers {
		rows = append(rows, []string{h.ID, text.FormatTime(h.CreatedAt), cmp.Or(h.Task, "-"),
			cmp.Or(h.Source.Backend, h.Source.Harness), cmp.Or(h.Target, "-"), string(h.Mode), text.Line(h.Title, 60)})
	}
	return errors.Join(err, printTable(rows))
}

func (a *app) showCheckpoint(id string, asJSON bool) error {
	c, err := a.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(c)
	}
	whole, err := brief.Render(c, brief.Options{Budget: brief.MaxBudget, Source: c.ID})
	if err != nil {
		return err
	}
	return printText(whole.Text)
}

func (a *app) verifyCheckpoint(ctx context.Context, id string, asJSON bool) error {
	c, err := a.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	drift := append([]string{}, handover.Drift(ctx, a.Service, c, c.Source.Dir)...)
	if asJSON {
		return printJSON(map[string]any{"id": c.ID, "intact": true, "drift": drift})
	}
	fmt.Println(c.ID, "is intact")
	for _, sentence := range drift {
		fmt.Println(text.Line(sentence, 1000))
	}
	return nil
}
