package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/refusal"
	"handoff/internal/redact"
	"handoff/internal/ticket"
	"handoff/internal/workspace"
)

func (a *app) ticketCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ticket",
		Short: "Leave a note for the next session, in any harness",
		Long:  "A ticket is a Markdown note in the project that tells the next session where to start.\nIt is consumed once.",
	}
	cmd.AddCommand(
		a.ticketCreateCommand(),
		a.ticketListCommand(),
		a.ticketSubcommand("show [TICKET]", "Print a ticket, by default the newest pending one", a.showTicket),
		a.ticketSubcommand("check [TICKET]", "Name what a ticket lacks, by default the newest pending one", checkTicket),
		a.ticketSubcommand("consume [TICKET]", "Archive a ticket, and say how the workspace has moved since", a.consumeTicket),
		a.ticketSubcommand("reopen TICKET", "Make a consumed ticket pending again", reopenTicket),
	)
	return cmd
}

// ticketArgs are the arguments of a command that acts on one ticket.
type ticketArgs struct {
	path     string
	asJSON   bool
	worktree *workspace.Worktree // the one that the command was run in, if any
}

func (a *app) ticketSubcommand(use, short string, run func(context.Context, ticketArgs) error) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, w, err := a.locateTicket(firstArg(args))
			if err != nil {
				return err
			}
			return explainSandbox(run(cmd.Context(), ticketArgs{path, asJSON, w}), w)
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

var errNoTicket = errors.New("there is no pending ticket here\nSee `handoff ticket list --all`.")

// openTicket returns the ticket at path, or else the newest pending one.
func openTicket(path string) (*ticket.Ticket, error) {
	if path != "" {
		return ticket.Open(path)
	}
	if tickets := findTickets(false); len(tickets) > 0 {
		return ticket.ByProject(tickets)[0][0], nil
	}
	return nil, errNoTicket
}

func findTickets(all bool) []*ticket.Ticket {
	tickets, problems := ticket.Find(".", all)
	for _, problem := range problems {
		warn(problem.Error())
	}
	return tickets
}

// ticketRedactor redacts a ticket before it is printed, because a ticket that
// another program wrote may hold credentials.
func (a *app) ticketRedactor() *redact.Redactor { return redact.New(a.Settings().Secrets()) }

func (a *app) showTicket(_ context.Context, o ticketArgs) error {
	t, err := openTicket(o.path)
	if err != nil {
		return err
	}
	if o.worktree != nil {
		t = t.InWorktree(o.worktree)
	}
	r := a.ticketRedactor()
	if !o.asJSON {
		return printText(r.String(t.String()))
	}
	body := ticket.ParseBody(r.String(t.Body))
	return printJSON(struct {
		ticketRow
		Prompt   string      `json:"start_prompt"`
		Summary  []string    `json:"summary"`
		Next     []string    `json:"next"`
		Sections ticket.Body `json:"sections"`
	}{newTicketRow(t, r), body.Prompt(), body.Items(ticket.Summary), body.Items(ticket.Next), body})
}

func checkTicket(_ context.Context, o ticketArgs) error {
	t, err := openTicket(o.path)
	if err != nil {
		return err
	}
	problems := t.Problems()
	switch {
	case o.asJSON:
		err = printJSON(map[string]any{"path": t.Path, "ok": len(problems) == 0, "problems": problems})
	case len(problems) == 0:
		err = printText(t.Path + " is complete")
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s is not complete:%w", t.Path, problems)
	}
	return err
}

func (a *app) consumeTicket(ctx context.Context, o ticketArgs) error {
	if o.path == "" {
		own := slices.DeleteFunc(findTickets(false), func(t *ticket.Ticket) bool { return t.Project != "." })
		if len(own) == 0 {
			return errNoTicket
		}
		if len(own) > 1 {
			return refusal.Errorf("%d tickets are pending\nName one: see `handoff ticket list`.", len(own))
		}
		o.path = own[0].Path
	}
	t, drift, err := ticket.ConsumeWithDrift(ctx, o.path, warn)
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(map[string]any{"path": t.Path, "status": t.Status(), "consumed_at": t.ConsumedAt(), "drift": drift})
	}
	report := "consumed; the ticket is now " + ticket.ShellPath(t.Path) + "\n"
	switch {
	case drift == nil:
		report += "There is no git state to compare the workspace with."
	case len(drift) == 0:
		report += "The workspace has not moved since it was written."
	default:
		report += "The workspace has moved since it was written:"
	}
	for _, sentence := range drift {
		report += "\n- " + sentence
	}
	return printText(report)
}

func reopenTicket(_ context.Context, o ticketArgs) error {
	if o.path == "" {
		return refusal.Errorf("no ticket to reopen\nName one: see `handoff ticket list --all`.")
	}
	t, err := ticket.Reopen(o.path, time.Now())
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(map[string]any{"path": t.Path, "status": t.Status()})
	}
	return printText("reopened " + ticket.ShellPath(t.Path))
}

// relativePath returns path relative to the working folder, if that is possible.
func relativePath(path string) string {
	dir, _ := os.Getwd()
	if relative, err := filepath.Rel(dir, path); err == nil {
		return relative
	}
	return path
}
