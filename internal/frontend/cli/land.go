package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/supervisor"
	"handoff/internal/task"
	"handoff/internal/workspace"
)

type landOptions struct {
	task.LandOptions
	asJSON bool
}

func (a *app) landCommand() *cobra.Command {
	var o landOptions
	cmd := &cobra.Command{
		Use:   "land RUN...",
		Short: "Put the commits of worktree tasks on a branch, after checking them there",
		Long: `For each task in turn, replay its commits on the tip of a branch, run the check on
the result, and fast-forward the branch. A conflict or a failed check leaves the
branch as it was, and the other tasks still land. Nothing is pushed.`,
		Example: `  handoff land 1 2 3 --resolve
  handoff land 4 --onto fix-login --squash`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.land(run.Interruptible(), args, o) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Onto, "onto", "", "the `BRANCH`, which is made if it is new (default: the one that the task began on)")
	flags.Var(parsedFlag[*string]{&o.Check, "COMMAND", func(s string) (*string, error) { return &s, nil }}, "check", "the check, instead of the task's own; empty for none")
	flags.BoolVar(&o.Squash, "squash", false, "land each task as one commit")
	flags.BoolVar(&o.Resolve, "resolve", false, "give a conflict or a failed check to the task's agent, and try again")
	flags.BoolVar(&o.Background, "background", false, "keep the run that --resolve starts going if this command is stopped")
	jsonFlag(cmd, &o.asJSON)
	return cmd
}

// A landResult is one task in the output of `land --json`.
type landResult struct {
	Run    string `json:"run"`
	Landed bool   `json:"landed"`
	workspace.Landing
	Conflicts []string `json:"conflicts,omitempty"`
	Error     string   `json:"error,omitempty"`
}

func (a *app) land(ctx context.Context, selectors []string, o landOptions) error {
	// A number may name another run once --resolve has started one, so all are looked up first.
	var results []landResult
	for _, selector := range selectors {
		_, r, err := a.Runs().Find(selector)
		if err != nil {
			return err
		}
		results = append(results, landResult{Run: r.ID})
	}
	o.Progress = func(line string) { fmt.Fprintln(os.Stderr, text.Line(line, 400)) }
	code := 0
	for i := range results {
		result := &results[i]
		var err error
		result.Landing, err = task.Land(ctx, a.Service, result.Run, o.LandOptions)
		result.Landed, result.Commits = err == nil, append([]string{}, result.Commits...)
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
				result.Conflicts = conflict.Paths
			}
			result.Error = err.Error()
			// A failure outranks a refusal.
			reported := exitCode(a.explainSandbox(fmt.Errorf("%s did not land: %w", result.Run, err)))
			if code != 1 {
				code = reported
			}
		case o.asJSON:
		case len(result.Commits) == 0:
			fmt.Printf("%s is already on %s\n", result.Run, result.Branch)
		default:
			fmt.Printf("%s landed on %s: %d commit(s), up to %.12s\n", result.Run, result.Branch, len(result.Commits), result.Commit)
		}
	}
	if o.asJSON {
		if err := printJSON(results); err != nil {
			return err
		}
	}
	if code != 0 {
		return exitStatus(code)
	}
	return nil
}

func (a *app) emptyTrashCommand() *cobra.Command {
	return &cobra.Command{
		Use:    supervisor.EmptyTrashCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return workspace.EmptyTrash(a.Home.Worktree("")) },
	}
}
