package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show [RUN]",
		Short:             "Show a run and its result",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.show(firstArg(args), asJSON) },
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) show(selector string, asJSON bool) error {
	_, r, err := a.Runs().Find(selector)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(r)
	}
	if err := printTable(runDetails(r)); err != nil {
		return err
	}
	if r.Pending != nil {
		return printText(fmt.Sprintf("\n%s\n\nAnswer with `handoff approve %[2]s` or `handoff deny %[2]s`.", text.EscapeControls(r.Pending.FullText()), r.ID))
	}
	if result, err := os.ReadFile(r.ResultPath); err == nil {
		return printText("\n" + text.EscapeControls(string(result)))
	}
	return nil
}

func runDetails(r *store.Run) [][]string {
	status, took, until := string(r.Status), "", ""
	if r.ErrorKind != "" {
		status += " (" + string(r.ErrorKind) + ")"
	}
	if r.HostIsAway() {
		status += asOf(r.HostSeenAt)
	}
	if r.Ended() {
		took = r.EndedAt.Sub(r.StartedAt).Round(100 * time.Millisecond).String()
	}
	if !r.WaitingUntil.IsZero() {
		until = r.WaitingUntil.Local().Format(time.DateTime)
	}
	var servers []string
	for _, server := range r.Servers {
		servers = append(servers, fmt.Sprintf("%s (%s)", server.Name, server.Status))
	}
	return slices.DeleteFunc([][]string{
		{"Run", r.ID},
		{"Task", r.Task},
		{"Status", status},
		{"Waiting until", until},
		{"Waiting for", strings.Join(r.WaitingFor, ", ")},
		{"Continued by", r.ContinuedBy},
		{"After", strings.Join(r.After, ", ")},
		{"Rivals", strings.Join(r.Rivals, ", ")},
		{"Review of", r.ReviewOf},
		{"Check", string(r.Check)},
		{"Review", strings.TrimSpace(string(r.Review) + " " + r.ReviewRun)},
		{"Host", r.Host},
		{"Run there", r.HostRun},
		{"Host is away", r.HostError},
		{"Backend", r.Backend},
		{"Harness", r.Harness},
		{"Account", r.Account},
		{"Model", strings.TrimSpace(r.Model + " " + r.Effort)},
		{"Access", string(r.Access)},
		{"Session", r.SessionID},
		{"MCP servers", strings.Join(servers, ", ")},
		{"Checkpoint", r.Checkpoint},
		{"Takeover", string(r.Takeover)},
		{"Folder", r.Cwd},
		{"Worktree", r.Worktree},
		{"Branch", r.Branch},
		{"Started", r.StartedAt.Local().Format(time.DateTime)},
		{"Took", took},
		{"Tokens in/out/cached", r.Usage.String()},
		{"Cost", r.Label.Long(r.Usage.Cost)},
		{"Prompt", r.PromptPath},
		{"Result", r.ResultPath},
	}, func(row []string) bool { return row[1] == "" || row[1] == "-" })
}
