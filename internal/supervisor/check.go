package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"handoff/internal/backend"
	"handoff/internal/checkpoint"
	"handoff/internal/event"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/run"
)

// check runs the policy's check in the current run's folder.
func (s *supervisor) check(ctx context.Context) error {
	policy := s.job.Policy
	launch, err := backend.ShellLaunch(s.service, s.current())
	if err != nil {
		return err
	}
	tooSlow := fmt.Errorf("did not end within %v", policy.CheckTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, policy.CheckTimeout, tooSlow)
	defer cancel()
	e, err := harness.RunShell(ctx, launch, event.Event{Text: policy.Check, Tool: run.CheckTool}, s)
	switch {
	case err == nil && e.Outcome == event.OK:
		return nil
	case err == nil:
		err = fmt.Errorf("failed with exit %d", *e.ExitCode)
	case !errors.Is(err, tooSlow):
		return err
	}
	message := fmt.Sprintf("the check %s %v", text.Code(text.Line(policy.Check, 300)), err)
	if lines := checkpoint.FailingLines(e.Output, s.service.Redactor()); strings.TrimSpace(lines) != "" {
		message += "\n\n" + text.Fence(lines)
	}
	return &event.Failure{Kind: event.Check, Message: message}
}
