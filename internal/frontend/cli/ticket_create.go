package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/redact"
	"handoff/internal/ticket"
)

type ticketOptions struct {
	summary, next, read, sections []string
	file                          string
	from                          *string
	newFile, asJSON               bool
}

func (a *app) ticketCreateCommand() *cobra.Command {
	var o ticketOptions
	cmd := &cobra.Command{
		Use:   "create [FILE|-]",
		Short: "Write a ticket and print its start prompt",
		Long: "Write a ticket and print its start prompt. It needs a summary and a next step: from flags,\n" +
			"from a Markdown FILE with `## TL;DR` and `## Next steps`, or drafted from a session.\n" +
			"Within two hours of the newest pending ticket's creation, it is merged into that one.",
		Example: "  handoff ticket create --summary 'The parser reads CRLF' --next 'Test the writer'\n" +
			"  handoff ticket create --from SESSION --section 'rules=Never edit vendor/'",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.file = firstArg(args)
			return a.createTicket(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.summary, "summary", nil, "an item of the TL;DR; begin the `TEXT` with ⛔ if it is blocked, or ⏸️ if paused")
	flags.StringArrayVar(&o.next, "next", nil, "the `TEXT` of a next step")
	flags.StringArrayVar(&o.read, "read", nil, "the `PATH` of a file that the next session should read first")
	flags.StringArrayVar(&o.sections, "section", nil, "add to a section, as `NAME=TEXT`: "+ticket.KindNames())
	flags.Var(parsedFlag[*string]{&o.from, "SOURCE", func(s string) (*string, error) { return &s, nil }}, "from", "draft from a run, checkpoint, session or transcript; '' for the current session")
	flags.BoolVar(&o.newFile, "new-file", false, "do not merge into a recent ticket")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

func (a *app) createTicket(ctx context.Context, o ticketOptions) error {
	settings := a.Settings()
	d := &ticket.Draft{Language: settings.Language, Read: o.read}
	if err := o.fillDraft(d); err != nil {
		return err
	}
	if o.from != nil {
		c, err := handover.Checkpoint(ctx, a.Service, handover.Options{Source: *o.from})
		if err != nil {
			return err
		}
		if err := d.AddCheckpoint(c, warn); err != nil {
			return err
		}
		b, err := brief.Render(c, brief.Options{})
		if err != nil {
			return err
		}
		d.AddBrief(c.Source, b.Text)
	}
	w, err := a.enterProject()
	if err != nil {
		return err
	}
	t, merged, err := ticket.CreateHere(ctx, d, ticket.Options{NewFile: o.newFile, Worktree: w, Redact: redact.New(settings.Secrets()).String}, warn)
	if _, incomplete := errors.AsType[ticket.Problems](err); incomplete {
		return fmt.Errorf("%w\nGive real --summary and --next items, or --from SOURCE; see `handoff ticket create --help`.", err)
	}
	if err != nil {
		return explainSandbox(err, w)
	}
	path, prompt := relativePath(t.Path), ticket.ParseBody(t.Body).Prompt()
	if merged {
		fmt.Fprintf(os.Stderr, "merged into %s, which is under two hours old; --new-file writes another\n", text.EscapeControls(path))
	} else {
		fmt.Fprintf(os.Stderr, "wrote %s\n", path)
	}
	if d.Has(ticket.Rules) {
		fmt.Fprintln(os.Stderr, "A ticket is read once: move the standing rules that are reusable to long-term memory, such as AGENTS.md.")
	}
	tickets, _ := ticket.Find(".", false) // `ticket list` reports what cannot be read
	warnIfSeveralPending(slices.DeleteFunc(tickets, func(t *ticket.Ticket) bool { return t.Project != "." }))
	if o.asJSON {
		return printJSON(map[string]any{"path": path, "merged": merged, "start_prompt": prompt})
	}
	return printText(prompt)
}

// fillDraft adds the content of the file and of the flags to d.
func (o ticketOptions) fillDraft(d *ticket.Draft) error {
	if o.file != "" {
		source, err := readDraft(o.file)
		if err != nil {
			return refusal.Errorf("read the draft: %w\nGive a Markdown file, or - for standard input.", err)
		}
		d.Load(source)
	}
	for _, item := range o.summary {
		d.Add(ticket.Summary, item)
	}
	for _, step := range o.next {
		d.Add(ticket.Next, step)
	}
	for _, section := range o.sections {
		name, content, ok := strings.Cut(section, "=")
		if !ok {
			return refusal.Errorf("--section %q has no `=`\nWrite --section NAME=TEXT.", text.Line(section, 40))
		}
		kind, err := ticket.ParseKind(name)
		if err != nil {
			return refusal.Error{Err: err}
		}
		d.Add(kind, content)
	}
	return nil
}

func readDraft(file string) (string, error) {
	if file != "-" {
		return text.ReadFile(file, ticket.MaxSize)
	}
	data, err := text.ReadAll(os.Stdin, ticket.MaxSize)
	if err != nil {
		return "", err
	}
	return text.Decode(data)
}
