package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/checkpoint"
	"handoff/internal/plumbing/text"
	"handoff/internal/task"
)

func (a *app) checkpointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "checkpoint", Short: "Keep and read redacted records of sessions and tasks"}
	var h task.Handover
	var asJSON bool
	create := &cobra.Command{
		Use:   "create [SOURCE]",
		Short: "Save a checkpoint, and print its id",
		Long:  "Save a checkpoint, and print its id.\n\n" + sourceHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			h.Source = cmp.Or(optional(args), h.Source)
			return a.createCheckpoint(h, asJSON)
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
		RunE:  func(_ *cobra.Command, args []string) error { return a.verifyCheckpoint(args[0], asJSON) },
	})
	for _, sub := range cmd.Commands() {
		jsonFlag(sub, &asJSON)
	}
	return cmd
}

func (a *app) createCheckpoint(h task.Handover, asJSON bool) error {
	c, err := a.Checkpoint(h.Source, checkpoint.Header{Mode: h.Mode, Omit: h.Omit, Note: h.Note})
	if err == nil {
		err = a.Checkpoints().Save(c)
	}
	switch {
	case err != nil:
		return err
	case asJSON:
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
		rows = append(rows, []string{h.ID, text.When(h.CreatedAt), cmp.Or(h.Task, "-"),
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

func (a *app) verifyCheckpoint(id string, asJSON bool) error {
	c, err := a.Checkpoints().Load(id)
	if err != nil {
		return err
	}
	drift := append([]string{}, a.Drift(c, c.Source.Dir)...)
	if asJSON {
		return printJSON(map[string]any{"id": c.ID, "intact": true, "drift": drift})
	}
	fmt.Println(c.ID, "is intact")
	for _, sentence := range drift {
		fmt.Println(text.Line(sentence, 1000))
	}
	return nil
}
