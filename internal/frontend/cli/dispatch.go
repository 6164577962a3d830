package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/access"
	"handoff/internal/plumbing/text"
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
	flags.StringVar(&o.Base, "base", "", "start a worktree from the commit `REF`, instead of from your files")
	commandFlag(cmd, &o.Setup, &o.SetupGiven, "setup", "a shell `COMMAND` to run once before the agent; empty turns the project's off")
	flags.StringSliceVar(&o.Fallback, "fallback", nil, "the `BACKENDS` that go on, in order, if one is spent or out of reach")
	flags.BoolVar(&o.WaitForReset, "wait-for-reset", false, "when every backend is spent, wait until one is not")
	commandFlag(cmd, &o.Check, &o.CheckGiven, "check", "a shell `COMMAND` that must pass when the agent has ended; empty turns the project's off")
	durationFlag(cmd, &o.CheckTimeout, "check-timeout", "fail the check after this long (default 10m)")
	flags.IntVar(&o.Attempts, "attempts", 1, "let the agent try `N` times to pass the check")
	flags.StringVar(&o.Escalate, "escalate", "", "then let this `BACKEND` try")
}

// dispatch starts a run and prints what skills and scripts expect, in this order:
//   - RESULT= and RUN_ID=, at once, on standard output and standard error
//   - progress, on standard error
//   - the answer, at the end of standard output
//   - RESULT= again, at the end of standard error
func (a *app) dispatch(o *dispatchOptions, start func(context.Context) (*store.Run, error)) error {
	if err := setup.CheckSandbox(a.Home); err != nil {
		return err
	}
	if err := a.readContext(o); err != nil {
		return err
	}
	ctx := run.Interruptible()
	r, err := start(ctx)
	if err != nil {
		return err
	}
	announcement := fmt.Sprintf("RESULT=%s\nRUN_ID=%s\n", r.ResultPath, r.ID)
	fmt.Print(announcement)
	if !sameStream(os.Stdout, os.Stderr) {
		fmt.Fprint(os.Stderr, announcement)
	}
	if o.detach {
		return nil
	}
	a.stderrFooter = "RESULT=" + r.ResultPath + "\n"

	st, err := a.Store()
	if err != nil {
		return err
	}
	if o.Background {
		return a.reportInBackground(ctx, st, r)
	}
	// Ctrl-C cancels the run, and the command follows it until it has stopped. If
	// the run cannot be cancelled, the command stops following and exits.
	followCtx, stopFollowing := context.WithCancelCause(context.Background())
	defer stopFollowing(nil)
	defer context.AfterFunc(ctx, func() {
		if _, err := task.Cancel(context.Background(), a.Service, r.ID); err != nil {
			warn(err.Error())
			stopFollowing(fmt.Errorf("%w, but %s may still be running\nStop it with `handoff cancel %[2]s`.", run.ErrInterrupted, r.ID))
		}
	})()
	stopAsking := a.askOnTerminal(st, r)
	last, err := run.Follow(followCtx, st, r, os.Stderr, a.verbose)
	stopAsking()
	if err != nil {
		return err
	}
	if err := endingError(last); err != nil {
		return err
	}
	answer, err := run.Answer(last)
	if err != nil {
		return err
	}
	return printText(answer)
}

// endingError returns the error for a run that did not succeed.
func endingError(last *store.Run) error {
	switch last.Status {
	case store.Success:
		return nil
	case store.Interrupted:
		return fmt.Errorf("%s was %w", last.ID, run.ErrInterrupted)
	}
	message, _, _ := strings.Cut(last.Error, "\n")
	return fmt.Errorf("%s failed (%s): %s\nThe result file has the details and the next step.", last.ID, last.ErrorKind, text.Line(message, 300))
}

// reportInBackground waits for a run on behalf of an agent, and prints its result file. An
// agent may read its own command's output unasked, but not a file outside its folder. It
// also stops its background commands after a while or when it exits, so a signal ends only
// the wait.
func (a *app) reportInBackground(ctx context.Context, st *store.Store, r *store.Run) error {
	last, err := run.Follow(ctx, st, r, noticeWriter{}, false)
	if ctx.Err() != nil {
		return fmt.Errorf("%w, but %s goes on\nWait for it with `handoff wait %[2]s`, or stop it with `handoff cancel %[2]s`.", run.ErrInterrupted, r.ID)
	}
	if err != nil {
		return err
	}
	result, err := os.ReadFile(r.ResultPath)
	if err != nil {
		return err
	}
	if err := printText(string(result)); err != nil {
		return err
	}
	return endingError(last)
}

// A noticeWriter passes on to standard error only the lines of progress that someone may
// have to act on. Each write is one line, which begins with the time.
type noticeWriter struct{}

func (noticeWriter) Write(line []byte) (int, error) {
	_, message, _ := strings.Cut(string(line), " ")
	if strings.HasPrefix(message, "warning: ") || strings.HasPrefix(message, "waiting ") {
		return os.Stderr.Write(line)
	}
	return len(line), nil
}

// explainSandbox names the sandbox as the cause of err, if it is.
func (a *app) explainSandbox(err error) error {
	if a.Service == nil {
		return err
	}
	return setup.ExplainSandbox(a.Home, err)
}
