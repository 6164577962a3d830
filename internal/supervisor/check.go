package supervisor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/uuid"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
	"handoff/internal/service"
	"handoff/internal/store"
	"handoff/internal/workspace"
)

// A shellCommand is a command of the user's that handoff runs for a task.
type shellCommand struct {
	kind    event.ErrorKind // of its failure, which also names it
	line    string
	timeout time.Duration
}

// run runs the command in r's folder, and returns its output. If it fails or takes too
// long, the error is an *event.Failure.
func (c shellCommand) run(ctx context.Context, s *service.Service, r *store.Run, watcher harness.Watcher) (output string, err error) {
	launch, err := backend.ShellLaunch(s, r)
	if err != nil {
		return "", err
	}
	tooSlow := fmt.Errorf("did not end within %v", c.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, tooSlow)
	defer cancel()
	e, err := harness.RunShell(ctx, launch, event.Event{Text: c.line, Tool: string(c.kind)}, watcher)
	switch {
	case err == nil && e.Outcome == event.OK:
		return e.Output, nil
	case err == nil:
		err = fmt.Errorf("failed with exit %d", *e.ExitCode)
	case !errors.Is(err, tooSlow):
		return "", err
	}
	message := fmt.Sprintf("the %s %s %v", c.kind, text.Code(text.Line(c.line, 300)), err)
	if lines := checkpoint.FailingLines(e.Output, s.Redactor()); strings.TrimSpace(lines) != "" {
		message += "\n\n" + text.Fence(lines)
	}
	return e.Output, &event.Failure{Kind: c.kind, Message: message}
}

func checkOf(policy store.Policy) shellCommand {
	return shellCommand{event.Check, policy.Check, policy.CheckTimeout}
}

// CheckCommit runs a policy's check in the worktree c, with a commit checked out.
func CheckCommit(ctx context.Context, s *service.Service, c *workspace.Checkout, commit string, policy store.Policy) error {
	return c.WithCommit(commit, func() error {
		_, err := checkOf(policy).run(ctx, s, &store.Run{UUID: uuid.NewString(), Cwd: c.Dir}, harness.NopWatcher)
		return err
	})
}

// check runs the policy's check for the current run. In a worktree, it also finds
// out whether a failure is older than the task.
func (s *supervisor) check(ctx context.Context) error {
	var output string
	err := s.markingGenerated(ctx, true, func() (err error) {
		output, err = checkOf(s.job.Policy).run(ctx, s.service, s.current(), s)
		return err
	})
	failure, failed := errors.AsType[*event.Failure](err)
	if err == nil {
		s.update(func(r *store.Run) { r.Check = store.CheckPassed })
	} else if failed {
		s.update(func(r *store.Run) { r.Check = store.CheckFailed })
	}
	if !failed || s.worktree == nil {
		return err
	}
	baseline, err := s.baseline(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		s.progressf("warning: whether the check fails without the task's work is unknown: %v", err)
		return failure
	case baseline.Passed:
		return failure
	}
	remark := ". It also fails on the task's starting commit"
	if baseline.Cause != "" && baseline.Cause == s.environmentFault(output) {
		s.brokenEnvironment = true
		remark += ", because something is not installed"
		failure.Next = "Install what is missing, with --setup COMMAND or .worktreeinclude. Another backend would not do better."
	}
	headline, lines, _ := strings.Cut(failure.Message, "\n")
	failure.Message = strings.TrimSpace(headline + remark + "\n" + lines)
	return failure
}

// baseline returns the result of the check on the task's starting commit.
func (s *supervisor) baseline(ctx context.Context) (result workspace.CheckResult, err error) {
	err = s.inWorktree(ctx, func(c *workspace.Checkout) error {
		r := s.current()
		live, err := run.LiveIn(s.store, s.worktree)
		if err != nil {
			return err
		}
		if other := live.Newest(func(other *store.Run) bool { return other.Task != r.Task }); other != nil {
			return fmt.Errorf("%s is at work in the same folder", other.ID)
		}
		if err := c.Commit(workspace.LeftoverMessage, false); err != nil {
			return err
		}
		result, err = c.Baseline(s.job.Policy.Check, func() (workspace.CheckResult, error) {
			s.progressf("trying the check on the task's starting commit")
			output, err := checkOf(s.job.Policy).run(ctx, s.service, r, harness.NopWatcher)
			if _, failed := errors.AsType[*event.Failure](err); failed {
				return workspace.CheckResult{Cause: s.environmentFault(output)}, nil
			}
			return workspace.CheckResult{Passed: true}, err
		})
		return err
	})
	return result, err
}

func (s *supervisor) environmentFault(output string) string {
	return s.service.Redactor().String(findEnvironmentFault(output))
}

// environmentFaults match a program or a package that is not installed. They do not
// match a path in the project, which may be what the task was to create.
var environmentFaults = sync.OnceValue(func() *regexp.Regexp {
	const program = `['‘]?(?:[\w.+-]+|\S*(?:node_modules|venv)/\S+)['’]?`
	return regexp.MustCompile(`(?m)` + strings.Join([]string{
		`^(?:\S*/)?(?:sh|bash|dash|env|make(?:\[\d+\])?|\S+\.sh): (?:(?:line )?\d+: )?` + program + `: (?:(?:[Cc]ommand )?not found|No such file or directory)`,
		`'[\w.+-]+' is not recognized as an internal or external command`,
		`"[\w.+-]+": executable file not found`,
		`Cannot find (?:module|package) '(?:[@\w][^':]*|[^']*node_modules[^']*)'`,
		`python[\d.]*: No module named \S+`,
	}, "|"))
})

// findEnvironmentFault returns the first words in a command's output that plainly
// show a fault of the environment, or "".
func findEnvironmentFault(output string) string {
	return environmentFaults().FindString(ansi.Strip(output))
}
