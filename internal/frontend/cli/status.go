package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	st, err := a.Store()
	if err != nil {
		return err
	}
	limits, err := st.Limits()
	var notes []string
	for _, limit := range limits {
		notes = append(notes, fmt.Sprintf("%s is spent until %s.", limit.Quota, limit.Until.Local().Format("2006-01-02 15:04")))
	}
	if stopped := slices.DeleteFunc(tasks, func(t task.Status) bool { return !t.Stopped }); len(stopped) > 0 {
		notes = append(notes, fmt.Sprintf("A restart or a crash stopped %d task(s). `handoff retry --all` takes them up.", len(stopped)))
	}
	if reason := notify.LastFailure(a.Home); reason != "" {
		notes = append(notes, "The notify command failed the last time: "+text.Line(reason, 200))
	}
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
