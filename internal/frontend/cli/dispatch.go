package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/run"
	"handoff/internal/setup"
	"handoff/internal/store"
	"handoff/internal/task"
)

// dispatchOptions are the options of every command that starts a run.
type dispatchOptions struct {
	task.Request
	detach      bool
	contextFile string // the file that Request.Reference is read from
}

// sessionFlags adds the flags that choose how an agent is started.
func sessionFlags(cmd *cobra.Command, req *task.Request) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&req.Dir, "cwd", "", "the folder `DIR` to work in")
	flags.BoolVar(&req.Pro, "pro", false, "use the backend's pro_model")
	flags.StringVar(&req.Model, "model", "", "use this `MODEL` instead of the backend's")
	flags.StringVar(&req.Effort, "effort", "", "the reasoning `LEVEL`, where the harness has one")
	flags.StringVar(&req.Account, "account", "", "the `ACCOUNT` for a new task, instead of the one in use")
	flags.Var(parsedFlag[access.Level]{&req.Access, "LEVEL", access.Parse}, "access", "read-only, workspace (the default), ask or full")
	completeFlag(cmd, "access", access.Levels)
}

const (
	worktreeUsage   = "work in a git worktree, on a branch of the task's own"
	backgroundUsage = "for an agent's background shell: print the whole result, and keep the run going if this command is stopped"
)

// commandFlag adds a flag for a shell command, which counts as given even if it is empty.
func commandFlag(cmd *cobra.Command, to *string, given *bool, name, usage string) {
	cmd.Flags().Var(parsedFlag[string]{to, "COMMAND", func(line string) (string, error) {
		*given = true
		return strings.TrimSpace(line), nil
	}}, name, usage)
}

func dispatchFlags(cmd *cobra.Command, o *dispatchOptions) {
	sessionFlags(cmd, &o.Request)
	flags := cmd.Flags()
	flags.StringVar(&o.Prompt, "text", "", "the prompt: all the `WORDS` that follow")
	flags.StringVar(&o.Slug, "slug", "", "up to three `WORDS` for the run's id")
	flags.BoolVar(&o.detach, "detach", false, "return once the run has its id")
	flags.BoolVar(&o.Background, "background", false, backgroundUsage)
	durationFlag(cmd, &o.Timeout, "timeout", "stop the agent after this long, such as 30m")
	flags.StringVar(&o.contextFile, "context", "", "add a pasted chat or a ChatGPT export in `FILE` as an untrusted reference")
	flags.BoolVar(&o.Worktree, "worktree", false, worktreeUsage)
	flags.StringVar(&o.Host, "host", "", "work on this `HOST` of the config, in a worktree; local is this machine")
	flags.StringVar(&o.Base, "base", "", "start a worktree from the commit `REF`, instead of from your files")
	commandFlag(cmd, &o.Setup, &o.SetupGiven, "setup", "a shell `COMMAND` to run once before the agent; empty turns the project's off")
	flags.StringSliceVar(&o.Fallback, "fallback", nil, "the `BACKENDS` that go on, in order, if one is spent or out of reach")
	flags.BoolVar(&o.WaitForReset, "wait-for-reset", false, "when every backend is spent, wait until one is not")
	commandFlag(cmd, &o.Check, &o.CheckGiven, "check", "a shell `COMMAND` that must pass when the agent has ended; empty turns the project's off")
	durationFlag(cmd, &o.CheckTimeout, "check-timeout", "fail the check after this long (default 10m)")
	flags.IntVar(&o.Attempts, "attempts", 1, "let the agent try `N` times to pass the check and the review, and to land")
	flags.StringVar(&o.Escalate, "escalate", "", "then let this `BACKEND` try")
	flags.StringVar(&o.Review, "review", "", "have this `BACKEND` review the work once the check has passed")
	flags.BoolVar(&o.Land, "land", false, "work in a worktree, and land the task when its check and review have passed")
}

// dispatch starts a run and prints what skills and scripts expect, in this order:
//   - RESULT= and RUN_ID=, at once, on standard output and standard error
//   - progress, on standard error
//   - the answer, at the end of standard output
//   - RESULT= again, at the end of standard error
func (a *app) dispatch(o *dispatchOptions, start func(context.Context) (*store.Run, error)) error {
	ctx, err := a.beginDispatch(o)
	if err != nil {
		return err
	}
	r, err := start(ctx)
	if err != nil {
		return err
	}
	announce(r.ResultPath, r)
	if o.detach {
		return nil
	}
	return a.report(ctx, []*store.Run{r}, o.Background)
}

// beginDispatch reads the last of a command's input, and returns the context for its runs.
func (a *app) beginDispatch(o *dispatchOptions) (context.Context, error) {
	if err := setup.CheckSandbox(a.Home); err != nil {
		return nil, err
	}
	if err := a.readContext(o); err != nil {
		return nil, err
	}
	return run.Interruptible(), nil
}

// explainSandbox names the sandbox as the cause of err, if it is.
func (a *app) explainSandbox(err error) error {
	if a.Service == nil {
		return err
	}
	return setup.ExplainSandbox(a.Home, err)
}
