package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/notify"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/task"
)

func (a *app) statusCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the tasks that are not finished with, and what to do next",
		Long: `Show this repository's tasks that are not finished with, those that need you first,
each with the command to run next. A task leaves when its work has been landed,
applied or discarded.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.status(all, asJSON) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "the tasks of every folder")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) status(all, asJSON bool) error {
	dir := "."
	if all {
		dir = ""
	}
	tasks, err := task.Statuses(run.Interruptible(), a.Service, dir)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(tasks)
	}
	if err := printStatuses(tasks, all); err != nil {
		return err
	}
	notes, err := task.StatusNotes(a.Service, tasks)
	if err != nil || notes == nil {
		return err
	}
	return printText("\n" + strings.Join(notes, "\n"))
}

func printStatuses(tasks []task.Status, withFolder bool) error {
	if len(tasks) == 0 && withFolder {
		return printText("(no open tasks)")
	} else if len(tasks) == 0 {
		return printText("(no open tasks here; --all looks in every folder)")
	}
	rows := [][]string{{"TASK", "STATE", "BACKEND", "LINES", "CHECK", "REVIEW", "NEXT", "TITLE"}}
	for _, t := range tasks {
		title := text.Line(t.Title, 50)
		if withFolder {
			title = filepath.Base(t.Folder) + ": " + title
		}
		if t.Reason != "" {
			title += " (" + text.Line(t.Reason, 80) + ")"
		}
		state, backend := string(t.State), t.Backend
		if t.Host != "" {
			backend += "@" + t.Host
		}
		if !t.AsOf.IsZero() {
			state += asOf(t.AsOf)
		}
		rows = append(rows, []string{t.Task, state, backend, t.Lines.String(), cmp.Or(string(t.Check), "-"), cmp.Or(string(t.Review), "-"), t.Next, title})
	}
	return printTable(rows)
}

func (a *app) notifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:    notify.Command,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return notify.Deliver(a.Home, os.Stdin) },
	}
}
