package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/ticket"
)

// A ticketRow is a ticket in JSON. A time that the ticket does not give is null.
type ticketRow struct {
	Path        string        `json:"path"`
	Project     string        `json:"project,omitempty"`
	Description string        `json:"description"`
	Status      ticket.Status `json:"status"`
	CreatedAt   *time.Time    `json:"created_at"`
	UpdatedAt   time.Time     `json:"updated_at"`
	ConsumedAt  *time.Time    `json:"consumed_at"`
	Days        int           `json:"age_days"`
	Stale       bool          `json:"stale"`
}

func newTicketRow(t *ticket.Ticket, r *redact.Redactor) ticketRow {
	nilIfZero := func(at time.Time) *time.Time {
		if at.IsZero() {
			return nil
		}
		return &at
	}
	return ticketRow{
		Path: t.Path, Project: t.Project, Description: r.String(t.Description()), Status: t.Status(),
		CreatedAt: nilIfZero(t.CreatedAt()), UpdatedAt: t.UpdatedAt(), ConsumedAt: nilIfZero(t.ConsumedAt()),
		Days: t.Days(time.Now()), Stale: t.Stale(time.Now()),
	}
}

func (a *app) ticketListCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the pending tickets of this folder and its subfolders, newest first",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listTickets(all, asJSON) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "consumed tickets too")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) listTickets(all, asJSON bool) error {
	if _, err := a.enterProject(); err != nil {
		return err
	}
	tickets, r := findTickets(all), a.ticketRedactor()
	warnIfSeveralPending(tickets)
	var rows []ticketRow
	table := [][]string{{"TICKET", "STATUS", "UPDATED", "DESCRIPTION"}}
	for _, t := range tickets {
		row := newTicketRow(t, r)
		status := text.Line(string(row.Status), 20)
		if row.Stale {
			status += " (stale)"
		}
		rows, table = append(rows, row), append(table, []string{t.Path, status, t.Age(time.Now(), text.English), text.Line(row.Description, 100)})
	}
	switch {
	case asJSON:
		return printJSONList(rows)
	case len(rows) > 0:
		return printTable(table)
	case all:
		return printText("(no tickets)")
	}
	return printText("(no pending tickets)")
}

// warnIfSeveralPending warns about each project that has more than one pending ticket.
func warnIfSeveralPending(tickets []*ticket.Ticket) {
	for _, group := range ticket.ByProject(tickets) {
		pending, project := 0, group[0].Project
		for _, t := range group {
			if t.Status() == ticket.Pending {
				pending++
			}
		}
		if project == "." {
			project = "this project"
		}
		if pending > 1 {
			warn(fmt.Sprintf("%s has %d pending tickets: consume those that are out of date", project, pending))
		}
	}
}
